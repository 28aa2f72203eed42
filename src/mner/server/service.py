"""What each route asks of the pipeline."""

import json
from typing import Any

from ..inference.installed_pipeline import MnerPipeline
from ..processing.posts import as_post
from .batcher import Batcher, Job
from .intake import Intake
from .schemas import EntitiesBody, LinkBody, Parameters, SpotBody
from .settings import Refusal, Settings

IMAGE_WEIGHT, CHARACTERS_PER_WEIGHT = 64, 300


def _options(parameters: Parameters | None) -> dict[str, Any]:
    return parameters.model_dump(exclude_none=True) if parameters else {}


class Service:
    def __init__(self, ner: MnerPipeline, settings: Settings, batcher: Batcher) -> None:
        self.ner, self.settings, self.batcher = ner, settings, batcher
        self.on_image_error = ner.options().on_image_error

    def _intake(self, options: dict[str, Any]) -> Intake:
        return Intake(self.settings, options.get("on_image_error", self.on_image_error) == "skip")

    async def _run(self, job: Job) -> list[Any]:
        try:
            return await self.batcher.run(job)
        except ValueError as error:  # how the pipeline refuses an input
            raise Refusal(422, str(error)) from None

    async def entities(self, body: EntitiesBody) -> list[Any]:
        """Finds the entities of one post or many, and their boxes."""
        options, posts = _options(body.parameters), []
        options.pop("aggregation_strategy", None)
        ignored = options.pop("ignore_labels", [])
        for number, one in enumerate(body.inputs):
            try:
                posts.append(as_post(one.model_dump(exclude_none=True, exclude={"image"})))
            except (TypeError, ValueError) as error:
                raise Refusal(422, f"post {number}: {error}") from None
        images = await self._intake(options).take([one.image for one in body.inputs])
        for post, own in zip(posts, images, strict=True):
            post.image = own
        weight = sum(1 + len(post.text) // CHARACTERS_PER_WEIGHT + IMAGE_WEIGHT * len(post.images) for post in posts)
        key = json.dumps([options, any(images)])  # text alone does not wait for the images of its batch
        results = await self._run(Job(lambda batch: self.ner(batch, **options), posts, key, weight))
        results = [[entity for entity in found if entity["entity_group"] not in ignored] for found in results]
        return results if body.is_list else results[0]

    async def link(self, body: LinkBody) -> list[Any]:
        """Gives boxes to entities that were found elsewhere."""
        options, text = _options(body.parameters), body.inputs.text
        entities = [entity.model_dump(exclude_unset=True) for entity in body.inputs.entities]
        [images] = await self._intake(options).take([body.inputs.image])
        return (await self._run(Job(lambda _: [self.ner.link(text, entities, image=images, **options)], [text])))[0]

    async def spot(self, body: SpotBody) -> list[Any]:
        """Finds which of some names an image shows."""
        options, names = _options(body.parameters), body.inputs.names
        [images] = await self._intake(options).take([body.inputs.image])
        if images is None:
            raise Refusal(422, "inputs.image: give at least one image")
        return (await self._run(Job(lambda _: [self.ner.spot(images, names, **options)], [names])))[0]
