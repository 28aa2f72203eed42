"""What each route asks of the pipeline, and in which lane."""

import json
import logging
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from ..inference.installed_pipeline import MnerPipeline
from ..jobs.row_tagging import try_out
from ..processing.catalogues import Catalogue
from ..processing.labels import as_labels
from ..processing.media.clips import Clip, TooLong
from ..processing.media.images import ImageError
from ..processing.posts import Post, as_post
from .catalogues import Catalogues
from .intake import Intake, Media
from .lanes import Job, Lane
from .schemas import EntitiesBody, LinkBody, Parameters, PostInput, SpotBody
from .settings import Refusal, Settings
from .turns import TURN_WEIGHT, turns_of, weight_of

logger = logging.getLogger(__name__)
HEAVY_CAPACITY = 5 * TURN_WEIGHT  # four posts with a picture each
Options = dict[str, Any]


def _post(number: int, given: PostInput) -> Post:
    """With its images as they came."""
    if (given.model_extra or {}).get("images"):
        raise Refusal(422, f'post {number}: it has both "image" and "images"; give one of them')
    try:
        return as_post({key: value for key, value in given if key in given.model_fields_set})
    except (TypeError, ValueError) as error:
        raise Refusal(422, f"post {number}: {error}") from None


class Service:
    """Short texts have a lane to themselves, and so has what may take minutes: videos and large new catalogues.

    Pictures, long texts and the loading of a model share the third.
    """

    def __init__(self, ner: MnerPipeline, settings: Settings, on_batch: Callable[[int], None]) -> None:
        self.ner, self.settings, self.catalogues = ner, settings, Catalogues()
        self.light, self.heavy, self.slow = (Lane(size, on_batch) for size in (TURN_WEIGHT, HEAVY_CAPACITY, 0))
        self.encoded = WeakKeyDictionary[Catalogue, bool]()  # true if for pictures too
        self.reads_descriptions = False  # that takes a model of its own

    async def _run(self, lane: Lane, job: Job, place: str = "") -> list[Any]:
        try:
            return await lane.run(job)
        except ValueError as error:  # how the pipeline refuses an input
            status = 413 if isinstance(error.__cause__, TooLong) else 422
            raise Refusal(status, f"{place if isinstance(error, ImageError) else ''}{error}") from None
        except OSError as error:  # it is handed no file and no URL, so only a model can be missing
            logger.error(f"A model cannot be loaded: {error}")
            cause = error.strerror or str(error).partition("\n")[0]
            raise Refusal(503, f"the server cannot load the model that this request needs: {cause}") from None

    async def _encode(self, catalogue: Catalogue, for_pictures: bool) -> None:
        """Before its request joins a lane of quicker work. A few names are no more work than a few labels."""

        def encode(_: object) -> list[None]:
            try_out(self.ner, self.ner.options(catalogue=catalogue), for_pictures)
            return [None]

        is_large = sum(len(entry.spellings) for entry in catalogue) > TURN_WEIGHT
        is_described = any(entry.description for entry in catalogue)
        if is_large and self.encoded.get(catalogue) not in (True, for_pictures):
            await self._run(self.slow, Job(encode, [catalogue]))
            self.encoded[catalogue] = for_pictures or self.encoded.get(catalogue, False)
        elif is_described and not self.reads_descriptions:
            await self._run(self.heavy, Job(encode, [catalogue]))
        self.reads_descriptions |= is_described

    async def _take(
        self, parameters: Parameters | None, posts: Sequence[Sequence[str | bytes]]
    ) -> tuple[Options, list[list[Media]]]:
        """The call's options, and each post's images. Wrong options are refused before those are fetched."""
        given = parameters or Parameters.model_validate({})
        options = given.model_dump(exclude_none=True, exclude={"catalogue", "aggregation_strategy", "ignore_labels"})
        groups = [*posts, *(entry.examples for entry in given.catalogue or ())]
        intake = Intake(self.settings, [source for group in groups for source in group])
        if given.catalogue is not None:
            options["catalogue"] = await self.catalogues.of(given.catalogue, intake)
        try:
            skip = self.ner.options(**options).on_image_error == "skip"
        except ValueError as error:
            raise Refusal(422, str(error)) from None
        images = await intake.take(posts, "post {}, image {}", skip)
        if given.catalogue:
            await self._encode(options["catalogue"], any(images))
        return options, images

    def _lane(self, images: Sequence[Media], is_light: bool = True) -> Lane:
        if any(isinstance(image, Clip) for image in images):
            return self.slow
        return self.light if is_light and not images else self.heavy

    async def _tag(self, turn: list[Post], first: int, options: Options) -> list[Any]:
        """`first` is the place of the turn's first post in its request."""
        chosen, weight = self.ner.options(**options), sum(map(weight_of, turn))

        def on_image_error(_: int, error: ImageError) -> None:
            if chosen.on_image_error == "raise":
                raise error

        labels = set(chosen.labels or ()).union(*(as_labels(post.labels) for post in turn if post.labels is not None))
        is_ready = self.ner.is_ready(turn, **options)
        # A shared call that fails is made again, and so would its download be.
        key = json.dumps(options, default=lambda catalogue: catalogue.digest) if is_ready else None
        job = Job(lambda posts: [own for own, _ in self.ner.tag(posts, chosen, on_image_error)], turn, key, weight)
        lane = self._lane(turn[0].images, is_ready and max(weight, len(labels)) <= TURN_WEIGHT)
        return await self._run(lane, job, f"post {first}: ")

    async def entities(self, body: EntitiesBody) -> list[Any]:
        """Finds the entities of one post or many, and their boxes."""
        posts, results = [_post(*numbered) for numbered in enumerate(body.inputs)], list[Any]()
        options, images = await self._take(body.parameters, [one.image for one in body.inputs])
        for post, own in zip(posts, images, strict=True):
            post.image = own or None
        for turn in turns_of(posts):  # each joins its lane at the back
            results += await self._tag(turn, len(results), options)
        ignored = body.parameters and body.parameters.ignore_labels or []
        results = [[entity for entity in found if entity["entity_group"] not in ignored] for found in results]
        return results if body.is_list else results[0]

    async def link(self, body: LinkBody) -> list[Any]:
        """Gives boxes, and a catalogue's ids, to entities that were found elsewhere."""
        text, entities = body.inputs.text, [entity.model_dump(exclude_unset=True) for entity in body.inputs.entities]
        options, [images] = await self._take(body.parameters, [body.inputs.image])
        job = Job(lambda _: [self.ner.link(text, entities, image=images or None, **options)], [text])
        is_light = not self.ner.options(**options).catalogue or max(len(entities), weight_of(Post(text))) <= TURN_WEIGHT
        return (await self._run(self._lane(images, is_light), job))[0]

    async def spot(self, body: SpotBody) -> list[Any]:
        """Finds which names of a catalogue an image shows."""
        parameters, names = body.parameters or Parameters.model_validate({}), body.inputs.names
        if not body.inputs.image:
            raise Refusal(422, "inputs.image: give at least one image")
        if names is not None:
            if parameters.catalogue is not None:
                raise Refusal(422, "give inputs.names or parameters.catalogue, not both")
            parameters = parameters.model_copy(update={"catalogue": names})
        options, [images] = await self._take(parameters, [body.inputs.image])
        if self.ner.options(**options).catalogue is None:
            raise Refusal(422, "inputs.names: give the names to look for, as the server has no catalogue of its own")
        return (await self._run(self._lane(images), Job(lambda _: [self.ner.spot(images, **options)], [images])))[0]
