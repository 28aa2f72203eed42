"""What each route asks of the pipeline, and in which lane."""

import json
import logging
from collections.abc import Callable
from typing import Any

from ..inference.installed_pipeline import MnerPipeline
from ..processing.labels import as_labels
from ..processing.media.images import ImageError
from ..processing.posts import Post, as_post
from .intake import Intake
from .lanes import Job, Lane
from .schemas import EntitiesBody, LinkBody, Parameters, PostInput, SpotBody
from .settings import Refusal, Settings
from .turns import TURN_WEIGHT, turns_of, weight_of

logger = logging.getLogger(__name__)
HEAVY_CAPACITY = 5 * TURN_WEIGHT  # four posts with a picture each


def _options(parameters: Parameters | None) -> dict[str, Any]:
    return parameters.model_dump(exclude_none=True) if parameters else {}


def _post(number: int, given: PostInput) -> Post:
    try:
        return as_post(given.model_dump(exclude_none=True, exclude={"image"}))
    except (TypeError, ValueError) as error:
        raise Refusal(422, f"post {number}: {error}") from None


class Service:
    """Short texts have a lane to themselves. Pictures, long texts and the loading of a model share the other."""

    def __init__(self, ner: MnerPipeline, settings: Settings, on_batch: Callable[[int], None]) -> None:
        self.ner, self.settings = ner, settings
        self.light, self.heavy = Lane(TURN_WEIGHT, on_batch), Lane(HEAVY_CAPACITY, on_batch)

    def _intake(self, options: dict[str, Any]) -> Intake:
        """Also refuses wrong options, before any image is fetched."""
        try:
            return Intake(self.settings, self.ner.options(**options).on_image_error == "skip")
        except ValueError as error:
            raise Refusal(422, str(error)) from None

    async def _run(self, lane: Lane, job: Job, place: str = "") -> list[Any]:
        try:
            return await lane.run(job)
        except ValueError as error:  # how the pipeline refuses an input
            raise Refusal(422, f"{place if isinstance(error, ImageError) else ''}{error}") from None
        except OSError as error:  # it is handed no file and no URL, so only a model can be missing
            logger.error(f"A model cannot be loaded: {error}")
            cause = error.strerror or str(error).partition("\n")[0]
            raise Refusal(503, f"the server cannot load the model that this request needs: {cause}") from None

    async def _tag(self, turn: list[Post], first: int, options: dict[str, Any]) -> list[Any]:
        """`first` is the place of the turn's first post in its request."""
        chosen, weight = self.ner.options(**options), sum(map(weight_of, turn))

        def on_image_error(_: int, error: ImageError) -> None:
            if chosen.on_image_error == "raise":
                raise error

        labels = set(chosen.labels or ()).union(*(as_labels(post.labels) for post in turn if post.labels is not None))
        is_light = max(weight, len(labels)) <= TURN_WEIGHT
        is_ready = self.ner.is_ready(turn, **options)
        key = (
            json.dumps(options) if is_ready else None
        )  # a shared call that fails is made again, and so is its download
        job = Job(lambda posts: [own for own, _ in self.ner.tag(posts, chosen, on_image_error)], turn, key, weight)
        return await self._run(self.light if is_light and is_ready else self.heavy, job, f"post {first}: ")

    async def entities(self, body: EntitiesBody) -> list[Any]:
        """Finds the entities of one post or many, and their boxes."""
        options, posts = _options(body.parameters), [_post(*numbered) for numbered in enumerate(body.inputs)]
        options.pop("aggregation_strategy", None)
        ignored, results = options.pop("ignore_labels", []), list[Any]()
        images = await self._intake(options).take([one.image for one in body.inputs])
        for post, own in zip(posts, images, strict=True):
            post.image = own
        for turn in turns_of(posts):  # each joins its lane at the back
            results += await self._tag(turn, len(results), options)
        results = [[entity for entity in found if entity["entity_group"] not in ignored] for found in results]
        return results if body.is_list else results[0]

    async def link(self, body: LinkBody) -> list[Any]:
        """Gives boxes to entities that were found elsewhere."""
        options, text = _options(body.parameters), body.inputs.text
        entities = [entity.model_dump(exclude_unset=True) for entity in body.inputs.entities]
        [images] = await self._intake(options).take([body.inputs.image])
        job = Job(lambda _: [self.ner.link(text, entities, image=images, **options)], [text])
        return (await self._run(self.heavy if images else self.light, job))[0]

    async def spot(self, body: SpotBody) -> list[Any]:
        """Finds which of some names an image shows."""
        options, names = _options(body.parameters), body.inputs.names
        [images] = await self._intake(options).take([body.inputs.image])
        if images is None:
            raise Refusal(422, "inputs.image: give at least one image")
        return (await self._run(self.heavy, Job(lambda _: [self.ner.spot(images, names, **options)], [names])))[0]
