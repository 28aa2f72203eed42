"""The `multimodal-ner` pipeline, as a checkpoint carries it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline

from ..modeling.configuration_mner import MAX_TYPES
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import Encoders, torch_encoders
from ..processing.call_options import CallOptions, check_takes_labels
from ..processing.catalogues import Catalogue, as_catalogue, no_file_reader
from ..processing.entities import box_keys
from ..processing.labels import as_labels
from ..processing.media.images import ImageError, open_still
from ..processing.media.post_pictures import OnImageError
from ..processing.posts import Post, as_post, posts_of
from ..processing.results import finished, spotted_names
from .engine import Engine
from .given_entities import checked_entities
from .processing_mner import MnerProcessor
from .tagged import Tagged

logger = logging.getLogger(__name__)
Found = list[dict[str, Any]]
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

    def __init__(
        self, model: MnerModel, processor: MnerProcessor | None = None, encoders: Encoders | None = None, **kwargs: Any
    ) -> None:
        if processor is None:
            raise ValueError("the pipeline needs the model's MnerProcessor: pass processor=")
        if (len(processor.queries), processor.encoding) != (len(model.config.entity_types), model.config.encoding):
            raise ValueError("the processor's queries or encoding are not this model's")
        self.defaults = {name: kwargs.pop(name) for name in CallOptions.names() if name in kwargs}
        if self.defaults.get("labels") is not None:
            self.defaults["labels"] = as_labels(self.defaults["labels"])
        if (listed := self.defaults.get("catalogue")) is not None:
            is_file = isinstance(listed, str | PathLike)
            self.defaults["catalogue"] = Path(listed).expanduser().absolute() if is_file else as_catalogue(listed)
        kwargs = {name: value for name, value in kwargs.items() if name not in LOADING_OPTIONS}
        self.precision = None if kwargs.get("dtype") in (None, "auto") else model.dtype  # of the image models
        super().__init__(model.eval(), processor=processor, **kwargs)
        processor.follow(model.config)
        self.engine = self._make_engine(encoders)
        self.options()

    def _make_engine(self, encoders: Encoders | None) -> Engine:
        return Engine(self.model, self.processor, encoders or torch_encoders(self.model, self.precision))

    def _read_catalogue(self, path: Path) -> Catalogue:
        return no_file_reader(path)

    def check_takes_labels(self) -> None:
        check_takes_labels(self.model.config)

    def options(self, **given: Any) -> CallOptions:
        given = self.defaults | {name: value for name, value in given.items() if value is not None}
        if given.get("catalogue") is not None:
            given["catalogue"] = as_catalogue(given["catalogue"], self._read_catalogue)
        options = CallOptions.resolve(self.model.config, given)
        if options.labels is not None:
            self.check_takes_labels()
        return options

    def __call__(self, inputs: Any = _MISSING, image: Any = None, *, text: Any = _MISSING, **options: Any) -> Any:
        """One post gives its entities, a list or a Series a list of those, and any other iterable an iterator.

        Args:
            inputs: a post is a string, or a dict with `text` or `words`, and perhaps `image` and `labels`.
            image: with one post, its image or a list of its images. Given alone, it is a post with no text.
            options: see docs/usage.md.
        """
        if inputs is _MISSING and text is _MISSING and image is not None:
            inputs = ""
        if (inputs is _MISSING) == (text is _MISSING):
            raise TypeError("give one post, or a list or iterable of posts")
        inputs, chosen = text if inputs is _MISSING else inputs, self.options(**options)
        if isinstance(inputs, str | bytes | Mapping) or not (
            isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        ):
            return next(self._stream(posts_of(as_post(inputs), image), chosen))
        if image is not None:
            raise ValueError('image= goes with one post; for several, give each as {"text": ..., "image": ...}')
        if hasattr(inputs, "iterrows"):
            raise TypeError('iterating a DataFrame gives its column names; pass frame.to_dict("records")')
        if hasattr(inputs, "fillna"):
            inputs = inputs.astype(object).fillna("").tolist()
        results = self._stream(inputs, chosen)
        return list(results) if isinstance(inputs, list | tuple) else results

    def _stream(self, inputs: Iterable[Any], options: CallOptions) -> Iterator[Found]:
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
            yield from (entities for entities, _ in self.tag(chunk, options, report))
            done += len(chunk)

    def tag(
        self, posts: Sequence[Post], options: CallOptions, on_image_error: OnImageError
    ) -> list[tuple[Found, Found]]:
        """One chunk: each post's entities, and the names that its pictures show, from one look at each picture."""
        tagged = self.engine.tag(posts, options, on_image_error)
        return [(finished(one.post.text, one.found, options), spotted_names(one.found, options)) for one in tagged]

    def _place(self, one: Tagged, options: CallOptions, spots: bool = False) -> Tagged:
        pictures = self.engine.pictures([one.post], lambda _, error: _report(error, options))
        self.engine.place([one], pictures, options, spots)
        return one

    def link(self, text: str, entities: Iterable[Mapping[str, Any]], image: Any = None, **options: Any) -> Found:
        """Boxes and ids for entities that any tagger found: copies of the same dicts, with the box keys and `id`.

        Args:
            text: the post.
            entities: each with `start`, `end` and, unless there is a catalogue, `entity_group`, `label` or `type`.
            image: the post's image, or a list of its images.
            options: `catalogue`, `box_threshold`, `offsets` and `on_image_error` apply.
        """
        chosen, text, given = self.options(**options), as_post(text).text, list(entities)
        types = chosen.labels or self.processor.types_of(self.model.config)
        checked = checked_entities(text, given, chosen.offsets, needs_type=chosen.catalogue is None)
        [found] = self.engine.resolve([Tagged(Post(text, image), types, checked)], chosen, are_given=True)
        self._place(found, chosen)
        ids = [{} if chosen.catalogue is None else {"id": one.entry and one.entry.id} for one in found.entities]
        return [
            {"source": "text", "id": None, **own} | box_keys(one.sightings) | listed
            for own, one, listed in zip(given, found.entities, ids, strict=True)
        ]

    def spot(self, image: Any, names: str | Path | Iterable[Any] | None = None, **options: Any) -> Found:
        """The brands, products and landmarks of a watch list that are shown, the surest first. A person is found
        only by a written name.

        Args:
            image: an image, or a list of a post's images.
            names: a name, or a catalogue: a list of names or dicts, a `Catalogue`, or a file as a `Path`.
            options: `box_threshold` and `on_image_error` apply.
        """
        if names is not None:
            options["catalogue"] = [names] if isinstance(names, str | Mapping) else names
        if (chosen := self.options(**options)).catalogue is None:
            raise TypeError("give the names to look for")
        chosen = replace(chosen, picture_names=False)
        types = chosen.labels or self.processor.types_of(self.model.config)
        return spotted_names(self._place(Tagged(Post("", image), types), chosen, spots=True).found, chosen)

    @torch.inference_mode()
    def ground(self, image: Any, phrases: str | Sequence[str], top_k: int | None = None) -> list[Any]:
        """For each phrase its best regions first, as {"box", "score"}. One phrase gives one such list."""
        eyes = self.engine.eyes
        listed = [phrases] if isinstance(phrases, str) else list(phrases)
        if odd := [phrase for phrase in listed if not isinstance(phrase, str) or not phrase.strip()]:
            raise ValueError(f"a phrase must be text that is not empty, got {odd[0]!r}")
        if top_k is not None and top_k < 1:
            raise ValueError(f"top_k must be at least 1, got {top_k}")
        if named := self.engine.people_in(listed):
            raise ValueError(
                f"{named[0]!r} is a person's name, which is never compared with pixels; describe the person"
            )
        [shown], k = eyes.perceive([eyes.prepare(open_still(image))]), top_k or self.model.config.num_regions
        found = eyes.ground(shown, eyes.phrases(listed), k) if listed else []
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
        CallOptions.resolve(self.model.config, kwargs | {"catalogue": None})
        return {}, kwargs, {}

    def preprocess(self, inputs: Any) -> Post:
        return as_post(inputs)

    def _forward(self, post: Post, **options: Any) -> Found:
        return self(post, **options)

    def postprocess(self, entities: Found) -> Found:
        return entities
