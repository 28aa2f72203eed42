"""Labelled posts to windows with word-level labels, and those to batches."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers.trainer_pt_utils import get_length_grouped_indices

from ...data.corpora.conventions import EVERYTHING, Marks
from ...data.corpora.rows import Row
from ...inference.processing_mner import MnerProcessor
from ...modeling.configuration_mner import MnerConfig
from ...modeling.grounders.grounder_base import Regions, region_inputs
from ...processing.text.word_tokens import TokenWindow
from ...processing.text.words import Words

logger = logging.getLogger(__name__)
NOTICES = {
    "misaligned": "cut through a word, and are learned as the whole word",
    "wordless": "cover no word, and cannot be learned",
    "too wide": "are wider than max_span_width, cannot be found, and count as misses",
}


@dataclass(slots=True)
class Example:
    token_window: TokenWindow
    spans: list[tuple[int, int, int]]  # type, first word, last word; they may reach outside the window
    unknown: list[int]  # words that take no loss
    row: Row


def _word_spans(row: Row, words: Words, config: MnerConfig, notice: Callable[[str], None]) -> Iterator[tuple[int, ...]]:
    for entity in row["entities"]:
        if (covered := words.covering(entity["start"], entity["end"])) is None:
            notice("wordless")
            continue
        if not words.is_aligned(entity["start"], entity["end"]):
            notice("misaligned")
        if covered[1] - covered[0] >= config.max_span_width:
            notice("too wide")
        yield config.entity_types.index(entity["type"]), *covered


def make_examples(
    rows: Sequence[Row], processor: MnerProcessor, config: MnerConfig, marks: Marks = EVERYTHING
) -> list[Example]:
    examples, counts, first_seen = [], Counter[str](), dict[str, str]()
    for row, (words, token_windows) in zip(rows, processor.prepare([row["text"] for row in rows]), strict=True):
        notices: list[str] = []
        spans = list(_word_spans(row, words, config, notices.append))
        silent = marks.silent_words(words)
        counts.update(notices)
        first_seen = dict.fromkeys(notices, str(row["source"])) | first_seen
        for token_window in token_windows:
            start, end = token_window.window[:2]
            inside = [
                (type_id, first - start, last - start)
                for type_id, first, last in spans
                if first < end and last >= start
            ]
            unknown = [at - start for at in silent if start <= at < end]
            examples.append(Example(token_window, inside, unknown, row))
    for notice, count in counts.items():
        logger.warning(f"{count} training entities {NOTICES[notice]} (the first: {first_seen[notice]})")
    return examples


@dataclass
class Collator:
    processor: MnerProcessor
    config: MnerConfig
    regions_of: Callable[[Row], Regions | None] | None = None

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        batch = self.processor.collate([example.token_window for example in examples])
        known = batch["word_mask"][:, None].repeat(1, len(self.config.entity_types), 1)
        shape = known.shape
        starts, ends = torch.zeros((2, *shape), dtype=torch.bool)
        matches = torch.zeros((*shape, self.config.max_span_width), dtype=torch.bool)
        for row, example in enumerate(examples):
            if (marked := example.row.get("marked_types")) is not None:
                known[row, [at for at, name in enumerate(self.config.entity_types) if name not in marked]] = False
                for _, first, last in example.spans:  # what is marked as one type is not of another
                    known[row, :, max(first, 0) : last + 1] = batch["word_mask"][row, max(first, 0) : last + 1]
            known[row, :, example.unknown] = False
            length = len(example.token_window.first_tokens)
            for type_id, first, last in example.spans:
                if first >= 0:
                    starts[row, type_id, first] = True
                if last < length:
                    ends[row, type_id, last] = True
                if first >= 0 and last < min(length, first + self.config.max_span_width):
                    matches[row, type_id, first, last - first] = True
        if self.regions_of is not None:
            batch |= region_inputs([self.regions_of(example.row) for example in examples])
        return batch | {"start_labels": starts, "end_labels": ends, "match_labels": matches, "label_mask": known}


class LengthBucketSampler(torch.utils.data.Sampler[int]):
    """transformers' batches of like length, shuffled, and the same for a seed and epoch so that a run can resume."""

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = lengths, batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed * 1000 + self.epoch)
        order = torch.tensor(get_length_grouped_indices(self.lengths, self.batch_size, generator=generator))
        full = len(self) - len(self) % self.batch_size
        batches = order[:full].view(-1, self.batch_size)
        shuffled = batches[torch.randperm(len(batches), generator=generator)]
        return iter(torch.cat([shuffled.flatten(), order[full:]]).tolist())
