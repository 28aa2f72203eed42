"""The processor: text to words, words to windows of tokens, windows to tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoTokenizer, BatchFeature, PreTrainedConfig, ProcessorMixin

from ..hub.remote_code import ENTRY_MODULE, export_remote_code
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import CHOICES
from .posts import as_post
from .text.windows import Window, split_windows
from .text.word_tokens import MAX_WORD_TOKENS, WordTokenizer, WordTokens
from .text.words import Words, split_words

PHRASE_FOLDER = "grounder_tokenizer"
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision")


@dataclass(slots=True)
class TokenWindow:
    """One window of a post, ready to be padded into a batch."""

    window: Window
    token_ids: list[int]
    case_ids: list[int]  # one a token
    first_tokens: list[int]  # one a word
    place_ids: list[int]  # one a word

    @classmethod
    def of(cls, window: Window, tokens: Sequence[WordTokens]) -> "TokenWindow":
        ids, cases, places = zip(*tokens[window.start : window.end], strict=True)
        ends = accumulate(map(len, ids))
        firsts = [max(end - max(len(own), 1), 0) for end, own in zip(ends, ids, strict=True)]
        return cls(window, list(chain(*ids)), list(chain(*cases)), firsts, list(places))


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows], dtype=torch.long)


def mask_of(rows: Sequence[Sequence[int]]) -> Tensor:
    lengths = torch.tensor([len(row) for row in rows])
    return torch.arange(int(lengths.max())) < lengths[:, None]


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
    """

    def __init__(
        self,
        tokenizer: Any,
        queries: list[str] | None = None,
        visual_prompts: list[str] | None = None,
        encoding: str = "shared",
        max_length: int = 256,
        window_margin: int = 16,
        keep_urls: bool = False,
        has_grounder: bool = False,
        running_text: bool = False,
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
        self._phrases: dict[str, Any] = {}
        self._word_tokenizer = WordTokenizer(tokenizer)
        if self.token_budget < MAX_WORD_TOKENS:
            needed = max_length - self.token_budget + MAX_WORD_TOKENS
            raise ValueError(f"max_length {max_length} leaves no room for text; these queries need at least {needed}")

    @property
    def grounder_tokenizer(self) -> Any:
        return self._phrases.get("tokenizer")

    def set_grounder_tokenizer(self, tokenizer: Any) -> None:
        self._phrases, self.has_grounder = {"tokenizer": tokenizer}, tokenizer is not None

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

    @cached_property
    def _query_inputs(self) -> dict[str, Tensor]:
        ids = self.tokenizer(self.queries, truncation=True, max_length=self.max_length)["input_ids"]
        return {"query_ids": pad(ids, self.tokenizer.pad_token_id), "query_mask": mask_of(ids).long()}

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

    def collate(self, token_windows: Sequence[TokenWindow]) -> dict[str, Tensor]:
        """Pads windows into a batch. Queries are joined to the text here, and never stored per row."""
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
            return batch | word_mask | self._query_inputs
        batch["token_type_ids"] = pad(
            [
                segments + segments[-1:] * (len(row) - len(segments))
                for row, (*_, segments) in zip(ids, rows, strict=True)
            ]
        )
        return {name: tensor.unflatten(0, (len(token_windows), -1)) for name, tensor in batch.items()} | word_mask

    def __call__(self, text: Any, return_tensors: str = "pt") -> BatchFeature:
        """The model's inputs for a post or a list of posts: one row a window, in order."""
        check_choice("return_tensors", return_tensors, ["pt"])
        posts = [as_post(post) for post in (text if isinstance(text, list) else [text])]
        prepared = self.prepare([post.text for post in posts])
        if empty := [number for number, (_, token_windows) in enumerate(prepared) if not token_windows]:
            raise ValueError(f"post {empty[0]} has no words; the pipeline accepts such posts, the model does not")
        return BatchFeature(
            self.collate([token_window for _, token_windows in prepared for token_window in token_windows])
        )

    def to_dict(self) -> dict[str, Any]:
        names = "queries visual_prompts encoding max_length window_margin keep_urls has_grounder running_text auto_map"
        return {name: getattr(self, name) for name in names.split()} | {"processor_class": type(self).__name__}

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing: `save_pretrained` writes the code and the auto_map."""

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> list[str]:
        export_remote_code(Path(save_directory))
        if self.has_grounder:
            self.grounder_tokenizer.save_pretrained(Path(save_directory) / PHRASE_FOLDER)
        return super().save_pretrained(str(save_directory), **kwargs)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> "MnerProcessor":
        name, hub = str(pretrained_model_name_or_path), {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        subfolder = kwargs.get("subfolder") or ""
        stored = cls.get_processor_dict(name, subfolder=subfolder, **hub)[0]
        if "queries" not in stored:
            raise ValueError(f"{name} is not an mner checkpoint: it has no processor_config.json with queries")
        processor = cls(
            load_tokenizer(name, subfolder, **hub), **stored | {k: kwargs[k] for k in stored if k in kwargs}
        )
        if processor.has_grounder:
            processor.set_grounder_tokenizer(load_tokenizer(name, Path(subfolder, PHRASE_FOLDER).as_posix(), **hub))
        return processor


def load_tokenizer(checkpoint: str, subfolder: str = "", **hub: Any) -> Any:
    """A tokenizer saved beside one of our models. Its class is named in its own files, so our config is not read."""
    return AutoTokenizer.from_pretrained(
        checkpoint, subfolder=subfolder, config=PreTrainedConfig(), trust_remote_code=False, **hub
    )
