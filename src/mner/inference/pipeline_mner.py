"""The `multimodal-ner` pipeline, as a checkpoint carries it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline

from ..processing.decoding import Span
from ..processing.images import ImageError
from ..processing.posts import Post, as_post
from ..processing.region_finder import PreparedImage, RegionFinder
from .call_options import CallOptions
from .span_finder import SpanFinder

Entity = dict[str, Any]
OnImageError = Callable[[int, ImageError], None]
NO_GROUNDER = "this model has no grounder, so it takes no image; train with `grounder: owlvit`"
_MISSING: Any = object()


class PortablePipeline(Pipeline):
    """Finds the entities in posts, and their boxes in the posts' images. docs/usage.md lists the options."""

    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(self, model: Any, processor: Any = None, **kwargs: Any) -> None:
        if processor is None:
            raise ValueError("the pipeline needs the model's MnerProcessor: pass processor=")
        if (len(processor.queries), processor.encoding) != (len(model.config.entity_types), model.config.encoding):
            raise ValueError("the processor's queries or encoding are not this model's")
        self.defaults = {item.name: kwargs.pop(item.name) for item in fields(CallOptions) if item.name in kwargs}
        super().__init__(model.eval(), processor=processor, **kwargs)
        self.options()
        self.span_finder = SpanFinder(self.model, processor)
        grounder = self.model.grounder
        self.region_finder = None if grounder is None else RegionFinder(grounder, processor.grounder_tokenizer)

    def options(self, **given: Any) -> CallOptions:
        given = {name: value for name, value in given.items() if value is not None}
        return CallOptions.resolve(self.model.config, self.defaults | given)

    def __call__(self, inputs: Any = _MISSING, image: Any = None, *, text: Any = _MISSING, **options: Any) -> Any:
        """One post gives its entities, a list gives a list of those, and any other iterable an iterator."""
        if (inputs is _MISSING) == (text is _MISSING):
            raise TypeError("give one post, or a list or iterable of posts")
        inputs, chosen = text if inputs is _MISSING else inputs, self.options(**options)
        if isinstance(inputs, str | bytes | Mapping) or not (
            isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        ):
            post = as_post(inputs)
            if image is not None and post.image is not None:
                raise ValueError("the image is given twice: in the post, and as image=")
            return next(self._stream([post if image is None else Post(post.text, image, post.word_starts)], chosen))
        if image is not None:
            raise ValueError('image= goes with one post; for several, give each as {"text": ..., "image": ...}')
        if hasattr(inputs, "iterrows"):
            raise TypeError('iterating a DataFrame gives its column names; pass frame.to_dict("records")')
        results = self._stream(inputs, chosen)
        return list(results) if isinstance(inputs, list | tuple) else results

    def _stream(self, inputs: Iterable[Any], options: CallOptions) -> Iterator[list[Entity]]:
        def checked(number: int, given: Any) -> Post:
            try:
                return as_post(given)
            except (TypeError, ValueError) as error:
                raise type(error)(f"post {number}: {error}") from None

        def fail(at: int, error: ImageError) -> None:
            raise ImageError(f"post {done + at} ({chunk[at].text[:40]!r}): {error}") from error

        posts, done = (checked(number, given) for number, given in enumerate(inputs)), 0
        while chunk := list(islice(posts, options.chunk_size(self.model.config.fusion))):
            yield from self.tag(chunk, options, fail)
            done += len(chunk)

    def _prepared_images(self, posts: Sequence[Post], on_error: OnImageError) -> Iterator[tuple[int, PreparedImage]]:
        numbers = [number for number, post in enumerate(posts) if post.image is not None]
        if self.region_finder is None:
            for number in numbers:
                on_error(number, ImageError(NO_GROUNDER))
        elif numbers:
            for number, pending in zip(
                numbers, self.region_finder.prepare_ahead(posts[n].image for n in numbers), strict=True
            ):
                try:
                    prepared = pending.result()
                except ImageError as error:
                    on_error(number, error)
                else:
                    yield number, prepared

    @torch.inference_mode()
    def tag(self, posts: Sequence[Post], options: CallOptions, on_image_error: OnImageError) -> list[list[Entity]]:
        """One chunk. If `on_image_error` returns, that post is read without its image."""
        config, prompts, finder = self.model.config, self.processor.visual_prompts, self.region_finder
        images: Iterable[tuple[int, PreparedImage]] = self._prepared_images(posts, on_image_error)
        regions = None
        if config.fusion and (images := list(images)) and finder is not None:
            embedded = finder.embed(prompts)
            found = {number: finder.regions(prepared, embedded, config.num_regions) for number, prepared in images}
            regions = [found.get(number) for number in range(len(posts))]
        spans = self.span_finder(posts, options.threshold, options.nested, options.handles, options.batch_size, regions)
        results = [[self._entity(post, span) for span in row] for post, row in zip(posts, spans, strict=True)]
        for number, prepared in images:
            assert finder is not None
            mentions = [(posts[number].text[span.start : span.end], span.type_id) for span in spans[number]]
            links = finder.link(prepared, mentions, prompts, config.num_regions, options.box_threshold)
            for entity, link in zip(results[number], links, strict=True):
                entity["box"], entity["box_score"] = link or (None, None)
        if options.entity_types is None:
            return results
        return [[entity for entity in row if entity["entity_group"] in options.entity_types] for row in results]

    def _entity(self, post: Post, span: Span) -> Entity:
        return {
            "entity_group": self.model.config.entity_types[span.type_id],
            "word": post.text[span.start : span.end],
            "start": span.start,
            "end": span.end,
            "score": span.score,
            "box": None,
            "box_score": None,
        }

    @torch.inference_mode()
    def ground(self, image: Any, phrases: str | Sequence[str], top_k: int | None = None) -> list[Any]:
        """For each phrase its best regions first, as {"box", "score"}. One phrase gives one such list."""
        if self.region_finder is None:
            raise ValueError(NO_GROUNDER)
        listed = [phrases] if isinstance(phrases, str) else list(phrases)
        if odd := [phrase for phrase in listed if not isinstance(phrase, str) or not phrase.strip()]:
            raise ValueError(f"a phrase must be text that is not empty, got {odd[0]!r}")
        if top_k is not None and top_k < 1:
            raise ValueError(f"top_k must be at least 1, got {top_k}")
        prepared, k = self.region_finder.prepare(image), top_k or self.model.config.num_regions
        found = self.region_finder.ground(prepared, self.region_finder.embed(listed), k) if listed else []
        return found[0] if isinstance(phrases, str) else found

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        """Saves the model, the processor and the code, with this pipeline's options as the defaults."""
        config, chosen = self.model.config, self.options().as_config()
        before = {name: getattr(config, name) for name in chosen}
        config.update(chosen)
        try:
            self.model.save_pretrained(save_directory, **kwargs)
        finally:
            config.update(before)
        self.processor.save_pretrained(save_directory)

    # The base class runs these three on one input at a time; here they are the same steps on a chunk of one.

    def _sanitize_parameters(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        self.options(**kwargs)
        return {}, kwargs, {}

    def preprocess(self, inputs: Any) -> Post:
        return as_post(inputs)

    def _forward(self, post: Post, **options: Any) -> list[Entity]:
        return self(post, **options)

    def postprocess(self, entities: list[Entity]) -> list[Entity]:
        return entities
