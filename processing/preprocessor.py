"""The processor's way in: text to words, words to windows of tokens, and windows and images to tensors."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedConfig, PreTrainedTokenizerBase, ProcessorMixin

from ..hub.checkpoint_files import check_files
from ..hub.migrations import migrate_processor
from ..hub.remote_code import ENTRY_MODULE, export_remote_code
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import CHOICES, MnerConfig
from .batching import mask_of, pad
from .decoding import Decoder
from .labels import Label, as_labels
from .media.pixels import ImageSettings, prepare_image, to_pixel_values
from .media.post_pictures import Pictures, pictures_of, raise_for_post
from .posts import posts_of
from .text.old_splitter import split_tokens
from .text.windows import split_windows
from .text.word_tokens import MAX_WORD_TOKENS, TokenWindow, WordTokenizer, phrase_tokens
from .text.words import Words, split_words

TOKENIZER_FOLDERS = {"grounder": "grounder_tokenizer", "matcher": "matcher_tokenizer"}
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision")
STORED = "queries visual_prompts encoding max_length window_margin keep_urls has_grounder running_text has_linker"


class MnerInputs(BatchFeature):
    """The model's tensors. `source`, which is no key, keeps the rest for `post_process_entities`."""

    source: tuple[Decoder, list[tuple[int, Pictures]], tuple[Label, ...] | None]

    def __getstate__(self) -> dict[str, Any]:
        return dict(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)


def _image_settings(config: Any) -> Any:
    return config.grounder_config and ImageSettings.of(config.grounder_config)._asdict()


class Preprocessor(ProcessorMixin):
    """Makes `MnerModel`'s inputs.

    Args:
        tokenizer: the encoder's fast tokenizer.
        queries: for each entity type, in the model's order, what the reader is asked.
        visual_prompts: for each type, what the grounder looks for.
        encoding: the model's encoding.
        max_length: tokens in one encoder pass; longer texts are read in windows.
        window_margin: words of context on each side of a seam; no less than the widest span.
        keep_urls: let the encoder read links. They are never part of an entity.
        running_text: read line breaks, escapes and scripts without spaces as written.
        particles: the `leading` and `trailing` characters that are split off a token in such a script.
        has_grounder: whether the grounder's tokenizer is saved along.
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
        *,
        running_text: bool = False,
        particles: dict[str, str] | None = None,
        has_grounder: bool = False,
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
        self._last_queries: tuple[list[str], dict[str, Tensor]] = ([], {})
        self.particles, self._word_tokenizer = particles, WordTokenizer(tokenizer, particles)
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
        self.image_settings = _image_settings(config)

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
            ids = phrase_tokens(self.tokenizer, queries, self.max_length)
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
        split = [(split_words if self.running_text else split_tokens)(text, self.keep_urls) for text in texts]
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

    def _image_inputs(self, pictures: dict[int, Pictures], owners: Sequence[int]) -> dict[str, Tensor]:
        settings = ImageSettings(**self.image_settings or {})
        prompts = phrase_tokens(self.grounder_tokenizer, self.visual_prompts, settings.max_phrase_tokens)
        firsts = dict(zip(pictures, accumulate(map(len, pictures.values()), initial=0), strict=False))
        flat = [image for own in pictures.values() for image in own.values()]
        return {
            "pixel_values": torch.stack([to_pixel_values(image.square, settings) for image in flat]),
            "prompt_ids": pad(prompts, self.grounder_tokenizer.pad_token_id),
            "prompt_mask": mask_of(prompts).long(),
            "row_images": torch.tensor([firsts.get(owner, -1) for owner in owners]),
        }

    def __call__(self, text: Any, images: Any = None, labels: Any = None, return_tensors: str = "pt") -> MnerInputs:
        """The model's inputs: one row a window of text, in order, and one item of `pixel_values` an image.

        Args:
            text: a post or a list of posts, as the pipeline takes them.
            images: for one post its image or images; for a list of posts, that or None for each.
            labels: the types to find, for an open model.
            return_tensors: only "pt".
        """
        check_choice("return_tensors", return_tensors, ["pt"])
        posts, asked = posts_of(text, images), None if labels is None else as_labels(labels)
        if any(post.labels is not None for post in posts):
            raise ValueError("one batch has one set of labels: give them as labels=, or use the pipeline")
        prepare = None
        if self.image_settings is not None:
            prepare = partial(prepare_image, config=ImageSettings(**self.image_settings), reads_text=self.has_linker)
        pictures = list(pictures_of(posts, prepare, raise_for_post, takes_clips=False))
        decoder = Decoder(posts, self.prepare([post.text for post in posts]))
        # The model needs a row even if no post has a word.
        owners, windows = zip(*decoder.rows or [(0, self.prepare(["."])[0][1][0])], strict=True)
        tensors = self.collate(windows, asked and [label.query for label in asked] or None)
        inputs = MnerInputs(tensors | (self._image_inputs(dict(pictures), owners) if pictures else {}))
        inputs.source = (decoder, pictures, asked)
        return inputs

    def to_dict(self) -> dict[str, Any]:
        names = (*STORED.split(), "particles", "image_settings", "auto_map")
        return {name: getattr(self, name) for name in names} | {"processor_class": "MnerProcessor"}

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
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> Self:
        name, hub = str(pretrained_model_name_or_path), {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        subfolder = kwargs.get("subfolder") or ""
        check_files(name, ["processor_config.json"], subfolder, **hub)
        stored = cls.get_processor_dict(name, subfolder=subfolder, **hub)[0]
        if "queries" not in stored:
            raise ValueError(f"{name} is not an mner checkpoint: it has no processor_config.json with queries")
        stored = migrate_processor(
            stored, lambda: _image_settings(MnerConfig.from_pretrained(name, subfolder=subfolder, **hub))
        )
        processor = cls(
            load_tokenizer(name, subfolder, **hub), **stored | {k: kwargs[k] for k in stored if k in kwargs}
        )
        for part, is_there in (("grounder", processor.has_grounder), ("matcher", processor.has_linker)):
            if is_there:
                processor._others[part] = load_tokenizer(
                    name, Path(subfolder, TOKENIZER_FOLDERS[part]).as_posix(), **hub
                )
        return processor


def load_tokenizer(checkpoint: str, subfolder: str = "", **hub: Any) -> PreTrainedTokenizerBase:
    """A tokenizer saved beside one of our models. Its class is named in its own files, so our config is not read."""
    # Without tokenizer.json, transformers would make an empty tokenizer, and the model would find nothing.
    check_files(checkpoint, TOKENIZER_FILES, subfolder, **hub)
    return AutoTokenizer.from_pretrained(
        checkpoint, subfolder=subfolder, config=PreTrainedConfig(), trust_remote_code=False, **hub
    )
