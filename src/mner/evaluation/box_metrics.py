"""Box precision, recall and F1, in percent.

A box is right when its entity overlaps a visible gold entity and fits one of that entity's boxes. A box on a gold
entity whose visibility cannot be told counts neither way. Recall is over all visible gold entities, found or not.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ..data.corpora.rows import Row, is_visible
from .grounded_metrics import hits

THRESHOLDS = [step / 50 for step in range(5, 41)]
SCORE_BANDS = ((0.0, 0.3), (0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01))
MIN_PRECISION = 72  # a wrong box costs a user more than a missing one


class Verdict(NamedTuple):
    row: Row
    entity: Row
    gold: Row | None  # the gold entity that it boxes rightly


def _verdicts(rows: Sequence[Row], found: Sequence[Sequence[Row]]) -> Iterator[Verdict]:
    for row, entities in zip(rows, found, strict=True):
        for entity in (entity for entity in entities if entity["box"] is not None):
            near = [gold for gold in row["entities"] if gold["start"] < entity["end"] and entity["start"] < gold["end"]]
            right = next((gold for gold in near if gold["boxes"] and hits(entity["box"], gold["boxes"])), None)
            told = list(map(is_visible, near))
            if right is not None or any(told) or None not in told:
                yield Verdict(row, entity, right)


def _prf(verdicts: Sequence[Verdict], recalled: set[int], gold: Sequence[Row]) -> dict[str, float]:
    precision = 100 * sum(verdict.gold is not None for verdict in verdicts) / max(len(verdicts), 1)
    recall = 100 * sum(id(entity) in recalled for entity in gold) / max(len(gold), 1)
    f1 = 2 * precision * recall / max(precision + recall, 1e-9)
    return {"precision": precision, "recall": recall, "f1": f1, "boxes": len(verdicts), "gold": len(gold)}


def box_scores(rows: Sequence[Row], found: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """By type and by cue, precision is over the boxes given that type or cue, and recall over the gold ones."""
    verdicts = list(_verdicts(rows, found))
    recalled = {id(verdict.gold) for verdict in verdicts}
    visible = [(row, entity) for row in rows for entity in row["entities"] if entity["boxes"]]

    def split(key: Callable[[Row, Row], str | None]) -> dict[str, dict[str, float]]:
        names = {key(row, entity) for row, entity in visible} | {key(one.row, one.entity) for one in verdicts}
        return {
            name: _prf(
                [verdict for verdict in verdicts if key(verdict.row, verdict.entity) == name],
                recalled,
                [entity for row, entity in visible if key(row, entity) == name],
            )
            for name in sorted(filter(None, names))
        }

    def right_among(low: float, high: float) -> dict[str, float]:
        band = _prf([verdict for verdict in verdicts if low <= verdict.entity["box_score"] < high], set(), [])
        return {"right": band["precision"], "boxes": band["boxes"]}

    things = [entity for entities in found for entity in entities if entity["type"] != "PER"]
    return _prf(verdicts, recalled, [entity for _, entity in visible]) | {
        "by_type": split(lambda _, entity: entity["type"]),
        "by_cue": split(lambda _, entity: entity.get("box_cue") or entity.get("cue")),
        "by_group": split(lambda row, _: row.get("group")),
        "by_score": {f"{low} to {min(high, 1)}": right_among(low, high) for low, high in SCORE_BANDS}
        | {"0.7 or more": right_among(0.7, 2)},
        "percent_of_non_persons_boxed": 100 * sum(entity["box"] is not None for entity in things) / max(len(things), 1),
    }


def best_box_f1_threshold(rows: Sequence[Row], found: Sequence[Sequence[Row]]) -> float:
    """From predictions made at a threshold of 0. Dev sets are small, so each F1 is averaged with its neighbours'."""
    verdicts = list(_verdicts(rows, found))
    gold = [entity for row in rows for entity in row["entities"] if entity["boxes"]]
    kept = [[verdict for verdict in verdicts if verdict.entity["box_score"] >= step] for step in THRESHOLDS]
    scores = [_prf(own, {id(verdict.gold) for verdict in own}, gold) for own in kept]

    def merit(at: int) -> float:
        near = scores[max(at - 2, 0) : at + 3]
        return sum(score["f1"] - max(MIN_PRECISION - score["precision"], 0) for score in near) / len(near)

    return THRESHOLDS[max(range(len(THRESHOLDS)), key=merit)]
