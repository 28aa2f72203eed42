"""The processor: text to words, words to windows of tokens, windows and images to tensors, and back."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerBase, ProcessorMixin

from .checkpoint_files import check_files
from .remote_code import ENTRY_MODULE, export_remote_code
from .base_classes import check_choice
from .configuration_mner import CHOICES, MnerConfig
from .modeling_mner import MnerModel, MnerOutput
from .batching import mask_of, pad
from .box_finder import BoxFinder
from .pixels import ImageSettings, to_pixel_values
from .region_finder import PreparedImage, phrase_tokens, prepare_image
from .labels import Label, as_labels
from .model_inputs import MnerInputs, Source, entities_from_outputs, posts_of
from .results import NO_GROUNDER, Entity, make_box_finder
from .span_finder import SpanFinder
from .windows import split_windows
from .word_tokens import MAX_WORD_TOKENS, TokenWindow, WordTokenizer
from .words import Words, split_words

TOKENIZER_FOLDERS = {"grounder": "grounder_tokenizer", "matcher": "matcher_tokenizer"}
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision")
STORED = "queries visual_prompts encoding max_length window_margin keep_urls has_grounder running_text has_linker"


class MnerProcessor(ProcessorMixin):
    """Makes `MnerModel`'s inputs.

    Args:
        tokenizer: the encoder's fast tokenizer.
        queries: for each entity type, in the model's order, what the reader is asked.
        visual_prompts: for each type, what the grounder looks for.
        encoding: the model's encoding.
        max_length: tokens in one encoder pass; longer texts are read in windows.
        window_margin: words of context on each side of a seam; no less than the widest span.
        keep_urls: let the encoder read links. They are never part of an entity.
        has_grounder: whether the grounder's tokenizer is saved along.
        running_text: read line breaks, escapes and scripts without spaces as written; see `split_words`.
        has_linker: whether the tokenizer of the linker's matcher is saved along.
        image_settings: the size and colours of the grounder's input.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        queries: list[str] | None = None,
        visual_prompts: list[str] | None = None,
        encoding: str = "shared",
        max_length: int = 256,
        window_margin: int = 16,
        keep_urls: bool = False,
        has_grounder: bool = False,
        running_text: bool = False,
        has_linker: bool = False,
        image_settings: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(tokenizer)
        check_choice("encoding", encoding, CHOICES["encoding"])
        if not queries:
            raise ValueError("a processor needs one query for each entity type")
        if not tokenizer.is_fast:
            raise ValueError(f"the encoder needs a fast tokenizer, and {type(tokenizer).__name__} is not one")
        self.queries, self.visual_prompts = list(queries), list(visual_prompts or queries)
        self.encoding, self.max_length, self.window_margin = encoding, max_length, window_margin
        self.keep_urls, self.has_grounder, self.running_text = keep_urls, has_grounder, running_text
        self.auto_map = {"AutoProcessor": f"{ENTRY_MODULE}.MnerProcessor"}
        self.has_linker, self.image_settings = has_linker, image_settings
        self._others: dict[str, Any] = {}
        self._box_finder: tuple[MnerModel | None, BoxFinder | None] = (None, None)
        self._last_queries: tuple[list[str], dict[str, Tensor]] = ([], {})
        self._word_tokenizer = WordTokenizer(tokenizer)
        if self.token_budget < MAX_WORD_TOKENS:
            needed = max_length - self.token_budget + MAX_WORD_TOKENS
            raise ValueError(f"max_length {max_length} leaves no room for text; these queries need at least {needed}")

    @property
    def grounder_tokenizer(self) -> PreTrainedTokenizerBase:
        return self._others.get("grounder")

    @property
    def matcher_tokenizer(self) -> PreTrainedTokenizerBase:
        return self._others.get("matcher")

    def set_grounder_tokenizer(self, tokenizer: PreTrainedTokenizerBase | None) -> None:
        self._others["grounder"], self.has_grounder = tokenizer, tokenizer is not None

    def set_matcher_tokenizer(self, tokenizer: PreTrainedTokenizerBase | None) -> None:
        self._others["matcher"], self.has_linker = tokenizer, tokenizer is not None

    def follow(self, config: MnerConfig) -> None:
        """Takes from the model's config how its grounder sees an image."""
        grounder: Any = config.grounder_config
        self.image_settings = grounder and ImageSettings.of(grounder)._asdict()

    def types_of(self, config: MnerConfig) -> list[Label]:
        return list(map(Label, config.entity_types, self.queries, self.visual_prompts))

    @cached_property
    def _templates(self) -> list[tuple[list[int], list[int], list[int]]]:
        """For each encoder pass: the tokens before the text, those after it, and the segment ids of the former."""
        joint, templates = self.encoding == "joint", []
        for texts in [(query, "a") for query in self.queries] if joint else [("a",)]:
            probe = self.tokenizer(*texts, return_token_type_ids=True)
            text = [at for at, sequence in enumerate(probe.sequence_ids()) if sequence == int(joint)]
            ids = probe["input_ids"]
            templates.append((ids[: text[0]], ids[text[-1] + 1 :], probe["token_type_ids"][: text[0] + 1]))
        return templates

    def query_inputs(self, queries: Sequence[str]) -> dict[str, Tensor]:
        """The last queries are kept, since they seldom change from call to call."""
        known, inputs = self._last_queries
        if known != queries:
            ids = self.tokenizer(list(queries), truncation=True, max_length=self.max_length)["input_ids"]
            with torch.inference_mode(False):
                inputs = {"query_ids": pad(ids, self.tokenizer.pad_token_id), "query_mask": mask_of(ids).long()}
            self._last_queries = (list(queries), inputs)
        return inputs

    @property
    def token_budget(self) -> int:
        longest = min(self.max_length, self.tokenizer.model_max_length)
        return longest - max(len(before) + len(after) for before, after, _ in self._templates)

    def prepare(self, texts: Sequence[str]) -> list[tuple[Words, list[TokenWindow]]]:
        """Each text's words and windows. A text with no words has no window."""
        split = [split_words(text, self.keep_urls, self.running_text) for text in texts]
        prepared, budget = [], self.token_budget
        for words, tokens in zip(split, self._word_tokenizer(split), strict=True):
            windows = split_windows([len(word.ids) for word in tokens], budget, self.window_margin)
            prepared.append((words, [TokenWindow.of(window, tokens) for window in windows]))
        return prepared

    def collate(self, token_windows: Sequence[TokenWindow], queries: list[str] | None = None) -> dict[str, Tensor]:
        """Pads windows into a batch. Queries are joined to the text here, and never stored per row.

        `queries` take the place of the processor's own, for an open model.
        """
        rows = [(token_window, *template) for token_window in token_windows for template in self._templates]
        ids = [before + token_window.token_ids + after for token_window, before, after, _ in rows]
        batch = {
            "input_ids": pad(ids, self.tokenizer.pad_token_id),
            "attention_mask": mask_of(ids).long(),
            "case_ids": pad([[0] * len(before) + row.case_ids + [0] * len(after) for row, before, after, _ in rows]),
            "word_index": pad([row.first_tokens for row, *_ in rows]) + torch.tensor([[len(row[1])] for row in rows]),
        }
        if self.running_text:
            batch["place_ids"] = pad([row.place_ids for row, *_ in rows])
        word_mask = {"word_mask": mask_of([token_window.first_tokens for token_window in token_windows])}
        if self.encoding == "shared":
            return batch | word_mask | self.query_inputs(queries or self.queries)
        batch["token_type_ids"] = pad(
            [
                segments + segments[-1:] * (len(row) - len(segments))
                for row, (*_, segments) in zip(ids, rows, strict=True)
            ]
        )
        return {name: tensor.unflatten(0, (len(token_windows), -1)) for name, tensor in batch.items()} | word_mask

    def _image_inputs(self, images: list[list[PreparedImage]], owners: list[int]) -> dict[str, Tensor]:
        settings, flat = ImageSettings(**self.image_settings or {}), [image for own in images for image in own]
        prompts = phrase_tokens(self.grounder_tokenizer, self.visual_prompts, settings.max_phrase_tokens)
        firsts = [sum(map(len, images[:number])) if own else -1 for number, own in enumerate(images)]
        return {
            "pixel_values": torch.stack([to_pixel_values(image.square, settings) for image in flat]),
            "prompt_ids": pad(prompts, self.grounder_tokenizer.pad_token_id),
            "prompt_mask": mask_of(prompts).long(),
            "row_images": torch.tensor([firsts[owner] for owner in owners]),
        }

    def __call__(self, text: Any, return_tensors: str = "pt", images: Any = None, labels: Any = None) -> MnerInputs:
        """The model's inputs: one row a window of text, in order, and one item of `pixel_values` an image.

        Args:
            text: a post or a list of posts, as the pipeline takes them.
            return_tensors: only "pt".
            images: for one post its image or images; for a list of posts, that or None for each.
            labels: the types to find, for an open model.
        """
        check_choice("return_tensors", return_tensors, ["pt"])
        posts, asked = posts_of(text, images), None if labels is None else as_labels(labels)
        if any(post.labels is not None for post in posts):
            raise ValueError("one batch has one set of labels: give them as labels=, or use the pipeline")
        if any(post.images for post in posts) and self.image_settings is None:
            raise ValueError(NO_GROUNDER)
        pictures = [
            [prepare_image(image, ImageSettings(**self.image_settings or {}), self.has_linker) for image in post.images]
            for post in posts
        ]
        prepared = self.prepare([post.text for post in posts])
        rows = [(number, window) for number, (_, windows) in enumerate(prepared) for window in windows]
        # The model needs a row even if no post has a word.
        owners, windows = zip(*rows or [(0, self.prepare(["."])[0][1][0])], strict=True)
        tensors = self.collate(windows, asked and [label.query for label in asked] or None)
        inputs = MnerInputs(tensors | (self._image_inputs(pictures, list(owners)) if any(pictures) else {}))
        inputs.source = Source(posts, pictures, asked)
        return inputs

    def post_process_entities(
        self, outputs: MnerOutput, inputs: MnerInputs, model: MnerModel, **options: Any
    ) -> list[list[Entity]]:
        """Each post's entities with their boxes, as the pipeline gives them.

        Args:
            outputs: what `model(**inputs)` returned.
            inputs: what this processor returned.
            model: a box depends on the entity's words, which are only known now.
            options: the pipeline's call options, such as `threshold`.
        """
        if not isinstance(inputs, MnerInputs):
            raise TypeError("inputs must be the object that the processor returned, which keeps the texts and images")
        if self._box_finder[0] is not model:
            self._box_finder = (model, make_box_finder(model, SpanFinder(model, self)))
        types, finder = self.types_of(model.config), self._box_finder[1]
        return entities_from_outputs(self, outputs, inputs.source, model, types, finder, options)

    def to_dict(self) -> dict[str, Any]:
        names = (*STORED.split(), "image_settings", "auto_map")
        return {name: getattr(self, name) for name in names} | {"processor_class": type(self).__name__}

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing: `save_pretrained` writes the code and the auto_map."""

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> list[str]:
        export_remote_code(Path(save_directory))
        for part, tokenizer in self._others.items():
            if tokenizer is not None:
                tokenizer.save_pretrained(Path(save_directory) / TOKENIZER_FOLDERS[part])
        return super().save_pretrained(str(save_directory), **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> "MnerProcessor":
        name, hub = str(pretrained_model_name_or_path), {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        subfolder = kwargs.get("subfolder") or ""
        check_files(name, ["processor_config.json"], subfolder, **hub)
        stored = cls.get_processor_dict(name, subfolder=subfolder, **hub)[0]
        if "queries" not in stored:
            raise ValueError(f"{name} is not an mner checkpoint: it has no processor_config.json with queries")
        processor = cls(
            load_tokenizer(name, subfolder, **hub), **stored | {k: kwargs[k] for k in stored if k in kwargs}
        )
        for part, is_there in (("grounder", processor.has_grounder), ("matcher", processor.has_linker)):
            if is_there:
                processor._others[part] = load_tokenizer(
                    name, Path(subfolder, TOKENIZER_FOLDERS[part]).as_posix(), **hub
                )
        if processor.has_grounder and processor.image_settings is None:
            processor.follow(MnerConfig.from_pretrained(name, subfolder=subfolder, **hub))
        return processor


def load_tokenizer(checkpoint: str, subfolder: str = "", **hub: Any) -> PreTrainedTokenizerBase:
    """A tokenizer saved beside one of our models. Its class is named in its own files, so our config is not read."""
    # Without tokenizer.json, transformers would make an empty tokenizer, and the model would find nothing.
    check_files(checkpoint, TOKENIZER_FILES, subfolder, **hub)
    return AutoTokenizer.from_pretrained(
        checkpoint, subfolder=subfolder, config=PreTrainedConfig(), trust_remote_code=False, **hub
    )
