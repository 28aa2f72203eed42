"""Span precision, recall and F1, in percent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import datasets
import evaluate

Entities = Sequence[Mapping[str, Any]]  # each with start, end and type


def prf(correct: int, predicted: int, gold: int) -> dict[str, float]:
    return {
        "precision": 100 * correct / max(predicted, 1),
        "recall": 100 * correct / max(gold, 1),
        "f1": 200 * correct / max(predicted + gold, 1),
        "gold": gold,
    }


def keys_of(entities: Entities) -> set[tuple[int, int, str]]:
    return {(entity["start"], entity["end"], entity["type"]) for entity in entities}


def span_scores(predictions: Sequence[Entities], references: Sequence[Entities]) -> dict[str, Any]:
    """Micro scores on exact start, end and type, and the same for each type."""
    correct, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
    for guess, truth in zip(map(keys_of, predictions), map(keys_of, references), strict=True):
        for counter, keys in ((correct, guess & truth), (predicted, guess), (gold, truth)):
            counter.update(name for _, _, name in keys)
    by_type = {name: prf(correct[name], predicted[name], gold[name]) for name in sorted(gold + predicted)}
    return prf(correct.total(), predicted.total(), gold.total()) | {"by_type": by_type}


class SpanF1(evaluate.Metric):
    """`span_scores` as an `evaluate` metric. It takes the pipeline's entities as they are."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | kwargs)

    def _info(self) -> evaluate.MetricInfo:
        span = {"start": datasets.Value("int64"), "end": datasets.Value("int64"), "type": datasets.Value("string")}
        return evaluate.MetricInfo(
            description="Exact-match span precision, recall and F1 in percent, overall and per type.",
            citation="",
            inputs_description="For each post, a list of entities with start, end, and type or entity_group.",
            features=datasets.Features(predictions=datasets.List(span), references=datasets.List(span)),
        )

    def add(self, *, prediction: Entities, reference: Entities) -> None:
        """Adds one post."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Sequence[Entities], references: Sequence[Entities]) -> None:
        """Adds several posts. `evaluate` appends to this docstring, and fails without one."""

        def plain(entity: Mapping[str, Any]) -> dict[str, Any]:
            return {
                "start": entity["start"],
                "end": entity["end"],
                "type": entity.get("type") or entity["entity_group"],
            }

        super().add_batch(
            predictions=[list(map(plain, post)) for post in predictions],
            references=[list(map(plain, post)) for post in references],
        )

    def _compute(self, predictions: Sequence[Entities], references: Sequence[Entities]) -> dict[str, Any]:
        return span_scores(predictions, references)
