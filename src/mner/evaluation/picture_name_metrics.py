"""Scores for names that the text does not hold, over the posts whose pictures are labelled in full. In percent."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from ..data.corpora.rows import Row
from .metrics import prf

RIGHT, NEAR = 0.8, 0.7  # `difflib` ratios
SHORT = 3  # letters
SCORE_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1.01))


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _likeness(name: str, other: str) -> float:
    return SequenceMatcher(None, plain(name), plain(other)).ratio()


def is_right(name: str, labelled: str) -> bool:
    return _likeness(name, labelled) >= RIGHT


def is_near(name: str, labelled: str) -> bool:
    """A near spelling, or whole words of the labelled name, or the other way round."""
    own, other = ({*map(plain, one.split())} - {""} for one in (name, labelled))
    return _likeness(name, labelled) >= NEAR or own <= other or other <= own


def holds(text: str, name: str) -> bool:
    """A short name must be a word of its own. A longer one may be run together with others, as in a hashtag."""
    return plain(name) in (plain(text) if len(plain(name)) > SHORT else map(plain, re.split(r"\W+", text)))


def is_complete(row: Row) -> bool:
    """Whether all the names in its picture are labelled."""
    return row.get("unmentioned") is not None and not row.get("crowded")


class _Verdict(NamedTuple):
    entity: Row
    gold: Row | None


def _verdicts(row: Row, entities: Sequence[Row]) -> Iterator[_Verdict]:
    """A name counts once a post, and one that the text holds counts neither way."""
    left, names = list(row["unmentioned"]), {plain(one["word"]): one for one in reversed(entities)}
    for name, entity in reversed(names.items()):
        gold = next((one for one in left if is_right(name, one["word"])), None)
        if entity["source"] == "picture" and (gold or not holds(row["text"], name)):
            left = [one for one in left if one is not gold]
            yield _Verdict(entity, gold)


def picture_name_scores(rows: Sequence[Row], found: Sequence[Sequence[Row]]) -> dict[str, Any]:
    """By cue, a right name counts under its label's cue, and a wrong one under the cue that it was given."""
    verdicts = [one for row, own in zip(rows, found, strict=True) for one in _verdicts(row, own)]
    gold = Counter(one["cue"] for row in rows for one in row["unmentioned"])
    right = Counter(one.gold["cue"] for one in verdicts if one.gold)
    wrong = Counter(one.entity["box_cue"] for one in verdicts if not one.gold)

    def right_among(low: float, high: float) -> dict[str, float]:
        band = [one.gold is not None for one in verdicts if low <= one.entity["score"] < high]
        return {"right": 100 * sum(band) / max(len(band), 1), "names": len(band)}

    return prf(right.total(), len(verdicts), gold.total()) | {
        "posts": len(rows),
        "by_cue": {cue: prf(right[cue], right[cue] + wrong[cue], gold[cue]) for cue in sorted(gold | wrong)},
        "by_score": {f"{low} to {min(high, 1)}": right_among(low, high) for low, high in SCORE_BANDS},
    }


def watched_names(rows: Sequence[Row]) -> list[str]:
    return sorted({one["word"] for row in rows for one in row["unmentioned"] if one["type"] == "ORG"})


def watch_list_scores(rows: Sequence[Row], spotted: Sequence[Sequence[str]]) -> dict[str, float]:
    """A hit is right if the post has that name with a box. One that is only near a labelled name counts neither way."""
    listed, right, hits, gold = set(map(plain, watched_names(rows))), 0, 0, 0
    for row, names in zip(rows, spotted, strict=True):
        labelled = [row["text"][one["start"] : one["end"]] for one in row["entities"] if one["boxes"]]
        labelled += [one["word"] for one in row["unmentioned"]]
        shown = listed.intersection(map(plain, labelled))
        wrong = [name for name in names if plain(name) not in shown and not any(is_near(name, one) for one in labelled)]
        right += (count := len(shown.intersection(map(plain, names))))
        hits, gold = hits + count + len(set(map(plain, wrong))), gold + len(shown)
    return prf(right, hits, gold) | {"names": len(listed)}
