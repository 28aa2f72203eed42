"""Batches for the open reader. Each has its own labels: those that a post marks, and the others' as negatives."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...data.corpora.rows import Row
from ...inference.processing_mner import MnerProcessor
from ...processing.batching import length_batches
from ...processing.text.word_tokens import TokenWindow
from .label_wording import Wording

TOKENS_PER_GROUP = 420
GROUPS_PER_BATCH = 2
WINDOWS_PER_BUCKET = 400
MAX_ABSENT_LABELS = 5  # of a group's marked types that none of its posts holds
BROAD_TARGET = 0.7  # a broader label also fits, but the narrow one must win
DESCRIBED_SHARE, LEFT_OUT_SHARE, BROAD_SHARE = 0.12, 0.08, 0.4


@dataclass(slots=True)
class OpenExample:
    token_window: TokenWindow
    spans: list[tuple[list[str], int, int]]  # the label with its broader ones, first word, last word
    marked: frozenset[str] | None


@dataclass
class OpenBatch:
    examples: list[OpenExample]
    labels: list[str]
    queries: list[str]


def rich_in_rare_types(rows: Sequence[Row], limit: int | None, chance: random.Random) -> list[Row]:
    """A sample in which each type is about as common as any other."""
    counts = Counter(entity["type"] for row in rows for entity in row["entities"])

    def rank(row: Row) -> float:
        weight = sum(1 / counts[name] for name in {entity["type"] for entity in row["entities"]})
        return chance.expovariate(weight + 0.2 / max(counts.values(), default=1))

    return sorted(rows, key=rank)[:limit]


def open_examples(rows: Sequence[Row], processor: MnerProcessor, wording: Wording) -> Iterator[OpenExample]:
    for row, (words, token_windows) in zip(rows, processor.prepare([row["text"] for row in rows]), strict=True):
        marked = row.get("marked_types")
        spans = [
            (wording.lineage(wording.usual(entity["type"]), marked), *covered)
            for entity in row["entities"]
            if (covered := words.covering(entity["start"], entity["end"]))
        ]
        for token_window in token_windows:
            start, end = token_window.window[:2]
            inside = [
                (names, first - start, last - start) for names, first, last in spans if start <= first <= last < end
            ]
            if inside or len(token_windows) == 1:
                yield OpenExample(token_window, inside, marked and frozenset(map(wording.usual, marked)))


def _groups(examples: Sequence[OpenExample], chance: random.Random) -> Iterator[list[OpenExample]]:
    """Windows of like length that mark the same types."""
    by_types: dict[object, list[OpenExample]] = {}
    for example in chance.sample(examples, len(examples)):
        by_types.setdefault(example.marked, []).append(example)
    for alike in by_types.values():
        for start in range(0, len(alike), WINDOWS_PER_BUCKET):
            bucket = alike[start : start + WINDOWS_PER_BUCKET]
            lengths = [len(example.token_window.token_ids) + 2 for example in bucket]
            for indices in length_batches(lengths, None, TOKENS_PER_GROUP, max_padding=TOKENS_PER_GROUP // 3):
                yield [bucket[at] for at in indices]


def _labels_of(group: Sequence[OpenExample], chance: random.Random) -> set[str]:
    lineages = {names[0]: names for example in group for names, _, _ in example.spans}
    absent = sorted((group[0].marked or set()) - lineages.keys())
    labels = set(chance.sample(absent, min(len(absent), MAX_ABSENT_LABELS)))
    for name, names in sorted(lineages.items()):
        # A caller asks for some types and not others, so a span whose label is left out falls to a broader one or none.
        labels.update([name] if chance.random() > LEFT_OUT_SHARE else [])
        labels.update(broad for broad in names[1:] if chance.random() < BROAD_SHARE)
    return labels


def open_batches(examples: Sequence[OpenExample], wording: Wording, chance: random.Random) -> list[OpenBatch]:
    def width(group: list[OpenExample]) -> float:
        return len(group[0].token_window.token_ids) + chance.uniform(0, 2)

    groups, batches = sorted(_groups(examples, chance), key=width), []
    for start in range(0, len(groups), GROUPS_PER_BATCH):
        joined = groups[start : start + GROUPS_PER_BATCH]
        if labels := sorted(set().union(*(_labels_of(group, chance) for group in joined))):
            described = chance.random() < DESCRIBED_SHARE
            queries = [wording.query(label, described, chance) for label in labels]
            batches.append(OpenBatch([example for group in joined for example in group], labels, queries))
    return batches


@dataclass
class OpenCollator:
    processor: MnerProcessor
    wording: Wording
    max_span_width: int

    def _might_fit(self, label: str, names: list[str]) -> bool:
        """Whether a label that the post does not mark could be true of a span all the same."""
        words = {word for name in names for word in name.split()}
        return not words.isdisjoint(word for name in self.wording.lineage(label, None) for word in name.split())

    def __call__(self, items: Sequence[OpenBatch]) -> dict[str, Tensor]:
        (item,) = items
        batch = self.processor.collate([example.token_window for example in item.examples], item.queries)
        known = batch["word_mask"][:, None].repeat(1, len(item.labels), 1)
        matches = torch.zeros(*known.shape, self.max_span_width)
        for row, example in enumerate(item.examples):
            marked = example.marked or {names[0] for names, _, _ in example.spans}
            if example.marked is not None:
                known[row, [label not in marked for label in item.labels]] = False
            for names, first, last in example.spans:
                fitting = [item.labels.index(name) for name in names if name in item.labels]
                known[row, :, first : last + 1] = torch.tensor(
                    [label in marked or label in names or not self._might_fit(label, names) for label in item.labels]
                )[:, None]
                if fitting and last - first < self.max_span_width:
                    matches[row, fitting, first, last - first] = BROAD_TARGET
                    matches[row, fitting[0], first, last - first] = 1
        edges = matches.amax(-1) > 0
        return batch | {"start_labels": edges, "end_labels": edges, "match_labels": matches, "label_mask": known}
