"""The `multimodal-ner` pipeline, as a checkpoint carries it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline

from .configuration_mner import MAX_TYPES
from .grounder_base import Regions
from .modeling_mner import MnerModel
from .box_finder import BoxFinder, Placed
from .region_finder import PreparedImage, RegionFinder
from .call_options import CallOptions, check_takes_labels
from .images import ImageError
from .labels import Label, as_labels
from .posts import Post, as_post
from .processing_mner import MnerProcessor
from .results import NO_GROUNDER, Entity, add_boxes, entities_of, finished, make_box_finder
from .span_finder import SpanFinder
from .given_entities import checked_entities, checked_names

logger = logging.getLogger(__name__)
OnImageError = Callable[[int, ImageError], None]
Pictures = dict[int, PreparedImage]  # of one post, by their place in it
MAX_IMAGES = 20
LOADING_OPTIONS = ("local_files_only", "num_workers")  # `pipeline` hands these on, and they need nothing here
_MISSING: Any = object()


def _report(error: ImageError, options: CallOptions) -> None:
    if options.on_image_error == "raise":
        raise error
    logger.warning(f"{error}; it is read without that image")


class PortablePipeline(Pipeline):
    """Finds the entities in posts, and their boxes in the posts' images. docs/usage.md lists the options."""

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(self, model: MnerModel, processor: MnerProcessor | None = None, **kwargs: Any) -> None:
        if processor is None:
            raise ValueError("the pipeline needs the model's MnerProcessor: pass processor=")
        if (len(processor.queries), processor.encoding) != (len(model.config.entity_types), model.config.encoding):
            raise ValueError("the processor's queries or encoding are not this model's")
        self.defaults = {name: kwargs.pop(name) for name in CallOptions.names() if name in kwargs}
        if self.defaults.get("labels") is not None:
            self.defaults["labels"] = as_labels(self.defaults["labels"])
        kwargs = {name: value for name, value in kwargs.items() if name not in LOADING_OPTIONS}
        super().__init__(model.eval(), processor=processor, **kwargs)
        processor.follow(model.config)
        self.span_finder = self._make_span_finder()
        self.box_finder = make_box_finder(self.model, self.span_finder)
        self.options()

    def _make_span_finder(self) -> SpanFinder:
        return SpanFinder(self.model, self.processor)

    @property
    def region_finder(self) -> RegionFinder | None:
        return None if self.box_finder is None else self.box_finder.regions

    @region_finder.setter
    def region_finder(self, finder: RegionFinder) -> None:
        boxes = self._boxes()
        finder.reads_text, boxes.regions = boxes.regions.reads_text, finder

    def _boxes(self) -> BoxFinder:
        if self.box_finder is None:
            raise ValueError(NO_GROUNDER)
        return self.box_finder

    def check_takes_labels(self) -> None:
        check_takes_labels(self.model.config)

    def _reader_of_labels(self) -> SpanFinder:
        self.check_takes_labels()
        return self.span_finder

    def _notice(self, texts: list[str]) -> None:
        """A hook: these texts are about to be read."""

    def options(self, **given: Any) -> CallOptions:
        given = {name: value for name, value in given.items() if value is not None}
        options = CallOptions.resolve(self.model.config, self.defaults | given)
        if options.labels is not None:
            self.check_takes_labels()
        return options

    def __call__(self, inputs: Any = _MISSING, image: Any = None, *, text: Any = _MISSING, **options: Any) -> Any:
        """One post gives its entities, a list or a Series a list of those, and any other iterable an iterator.

        Args:
            inputs: a post is a string, or a dict with `text` or `words`, and perhaps `image` and `labels`.
            image: with one post, its image or a list of its images.
            options: see docs/usage.md.
        """
        if (inputs is _MISSING) == (text is _MISSING):
            raise TypeError("give one post, or a list or iterable of posts")
        inputs, chosen = text if inputs is _MISSING else inputs, self.options(**options)
        if isinstance(inputs, str | bytes | Mapping) or not (
            isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        ):
            post = as_post(inputs)
            if image is not None and post.image is not None:
                raise ValueError("the image is given twice: in the post, and as image=")
            return next(self._stream([post if image is None else replace(post, image=image)], chosen))
        if image is not None:
            raise ValueError('image= goes with one post; for several, give each as {"text": ..., "image": ...}')
        if hasattr(inputs, "iterrows"):
            raise TypeError('iterating a DataFrame gives its column names; pass frame.to_dict("records")')
        if hasattr(inputs, "fillna"):
            inputs = inputs.astype(object).fillna("").tolist()
        results = self._stream(inputs, chosen)
        return list(results) if isinstance(inputs, list | tuple) else results

    def _stream(self, inputs: Iterable[Any], options: CallOptions) -> Iterator[list[Entity]]:
        def checked(number: int, given: Any) -> Post:
            try:
                post = as_post(given)
                return post if post.labels is None else replace(post, labels=as_labels(post.labels))
            except (TypeError, ValueError) as error:
                raise type(error)(f"post {number}: {error}") from None

        def report(at: int, error: ImageError) -> None:
            _report(ImageError(f"post {done + at} ({chunk[at].text[:40]!r}): {error}"), options)

        posts, done = (checked(number, given) for number, given in enumerate(inputs)), 0
        while chunk := list(islice(posts, options.chunk_size(self.model.config.fusion))):
            yield from self.tag(chunk, options, report)
            done += len(chunk)

    def _pictures(self, posts: Sequence[Post], on_error: OnImageError) -> Iterator[tuple[int, Pictures]]:
        sources = []
        for number, post in enumerate(posts):
            if post.images and self.region_finder is None:
                on_error(number, ImageError(NO_GROUNDER))
            elif len(post.images) > MAX_IMAGES:
                on_error(number, ImageError(f"it has {len(post.images)} images, and the limit is {MAX_IMAGES}"))
            else:
                sources += [(number, at, image) for at, image in enumerate(post.images) if image is not None]
        if not sources:
            return
        pending = zip(sources, self._boxes().regions.prepare_ahead(image for *_, image in sources), strict=True)
        for number, own in groupby(pending, lambda item: item[0][0]):
            pictures = {}
            for (_, at, _), future in own:
                try:
                    pictures[at] = future.result()
                except ImageError as error:
                    on_error(number, error)
            if pictures:
                yield number, pictures

    def _read(
        self, posts: Sequence[Post], options: CallOptions, regions: Sequence[Regions | None] | None
    ) -> list[tuple[list[Entity], Sequence[Label]]]:
        """Each post's entities without boxes, and the types that it was asked for."""
        groups: dict[tuple[Label, ...] | None, list[int]] = {}
        for number, post in enumerate(posts):
            groups.setdefault(options.labels if post.labels is None else as_labels(post.labels), []).append(number)
        results: dict[int, tuple[list[Entity], Sequence[Label]]] = {}
        for labels, numbers in groups.items():
            finder = self._reader_of_labels() if labels else self.span_finder
            types = labels or self.processor.types_of(self.model.config)
            spans = finder(
                [posts[number] for number in numbers],
                options.threshold if "threshold" in options.given else finder.model.config.threshold,
                options.nested,
                options.handles,
                options.batch_size,
                regions and [regions[number] for number in numbers],
                [label.query for label in labels] if labels else None,
                options.retweets,
            )
            results |= {n: (entities_of(posts[n], own, types), types) for n, own in zip(numbers, spans, strict=True)}
        return [results[number] for number in range(len(posts))]

    @torch.inference_mode()
    def tag(self, posts: Sequence[Post], options: CallOptions, on_image_error: OnImageError) -> list[list[Entity]]:
        """One chunk. If `on_image_error` returns, that post is read without that image."""
        config, regions = self.model.config, None
        images: Iterable[tuple[int, Pictures]] = self._pictures(posts, on_image_error)
        if config.fusion and (images := list(images)):
            finder = self._boxes().regions
            prompts = finder.embed(self.processor.visual_prompts)
            found = {number: finder.regions(own[min(own)], prompts, config.num_regions) for number, own in images}
            regions = [found.get(number) for number in range(len(posts))]
        self._notice([post.text for post in posts])
        read = self._read(posts, options, regions)
        for number, pictures in images:
            add_boxes(self._boxes(), posts[number].text, *read[number], pictures, options.box_threshold)
        return [finished(post.text, entities, options) for post, (entities, _) in zip(posts, read, strict=True)]

    def _pictures_of(self, image: Any, options: CallOptions) -> Pictures:
        return dict(self._pictures([Post("", image)], lambda _, error: _report(error, options))).get(0, {})

    @torch.inference_mode()
    def link(self, text: str, entities: Iterable[Mapping[str, Any]], image: Any = None, **options: Any) -> list[Entity]:
        """Boxes for entities that any tagger found: copies of the same dicts, with the box keys.

        Args:
            text: the post.
            entities: each with `start`, `end`, and its type as `entity_group`, `label` or `type`.
            image: the post's image, or a list of its images.
            options: `box_threshold`, `offsets` and `on_image_error` apply.
        """
        chosen, text, given = self.options(**options), as_post(text).text, list(entities)
        found = checked_entities(text, given, chosen.offsets)
        if pictures := self._pictures_of(image, chosen):
            types = chosen.labels or self.processor.types_of(self.model.config)
            add_boxes(self._boxes(), text, found, types, pictures, chosen.box_threshold)
        return [
            {**own, **{key: boxed.get(key) for key in Placed._fields}} for own, boxed in zip(given, found, strict=True)
        ]

    @torch.inference_mode()
    def spot(self, image: Any, names: str | Iterable[str], **options: Any) -> list[dict[str, Any]]:
        """The brands, products and landmarks of a watch list that are shown, the surest first. A person is found
        only by a written name.

        Args:
            image: an image, or a list of a post's images.
            names: the watch list.
            options: `box_threshold` and `on_image_error` apply.
        """
        chosen, listed = self.options(**options), checked_names(names)
        pictures = self._pictures_of(image, chosen)
        placed = self._boxes().spot([*listed.values()], [*pictures.values()], chosen.box_threshold)
        seen = [
            {"name": name} | place._replace(image_index=list(pictures)[place.image_index])._asdict()
            for name, place in zip(listed, placed, strict=True)
            if place.image_index is not None
        ]
        return sorted(seen, key=lambda found: -found["box_score"])

    @torch.inference_mode()
    def ground(self, image: Any, phrases: str | Sequence[str], top_k: int | None = None) -> list[Any]:
        """For each phrase its best regions first, as {"box", "score"}. One phrase gives one such list."""
        finder = self._boxes().regions
        listed = [phrases] if isinstance(phrases, str) else list(phrases)
        if odd := [phrase for phrase in listed if not isinstance(phrase, str) or not phrase.strip()]:
            raise ValueError(f"a phrase must be text that is not empty, got {odd[0]!r}")
        if top_k is not None and top_k < 1:
            raise ValueError(f"top_k must be at least 1, got {top_k}")
        prepared, k = finder.prepare(image), top_k or self.model.config.num_regions
        found = finder.ground(prepared, finder.embed(listed), k) if listed else []
        return found[0] if isinstance(phrases, str) else found

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        """Saves the model, the processor and the code, with this pipeline's options as the defaults."""
        options, config, processor = self.options(), self.model.config, self.processor
        chosen, asked = options.as_config(), (processor.queries, processor.visual_prompts)
        if options.labels is not None:
            check_takes_labels(config)
            if len(options.labels) > MAX_TYPES:
                raise ValueError(f"a checkpoint stores up to {MAX_TYPES} labels; give a longer list to each call")
            chosen["entity_types"], processor.queries, processor.visual_prompts = map(
                list, zip(*options.labels, strict=True)
            )
        before = {name: getattr(config, name) for name in chosen}
        config.update(chosen)
        try:
            self.model.save_pretrained(save_directory, **kwargs)
            processor.save_pretrained(save_directory)
        finally:
            config.update(before)
            processor.queries, processor.visual_prompts = asked

    # The base class runs these three on one input at a time; here they are the same steps on a chunk of one.

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        CallOptions.resolve(self.model.config, kwargs)
        return {}, kwargs, {}

    def preprocess(self, inputs: Any) -> Post:
        return as_post(inputs)

    def _forward(self, post: Post, **options: Any) -> list[Entity]:
        return self(post, **options)

    def postprocess(self, entities: list[Entity]) -> list[Entity]:
        return entities
