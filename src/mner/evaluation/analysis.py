"""Where a model goes wrong: by sentence length, nested against flat, and by kind of error."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..data.corpora.rows import Row
from .metrics import Entities, keys_of, span_scores

LENGTHS = {"up to 10": range(11), "11-20": range(11, 21), "over 20": range(21, 2**63 - 1)}
Key = tuple[int, int, str]


def _overlap(one: Key, other: Key) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _nested(keys: set[Key]) -> set[Key]:
    """Those that hold, or lie in, another."""
    return {key for key in keys if any(other != key and _overlap(key, other) for other in keys)}


def _by_nesting(rows: Sequence[Row], found: Sequence[Entities]) -> dict[str, Any]:
    """A right prediction takes its gold entity's class; a wrong one is judged among the other predictions."""
    parts: dict[str, tuple[list[Any], list[Any]]] = {"nested": ([], []), "flat": ([], [])}
    for row, guesses in zip(rows, found, strict=True):
        gold = keys_of(row["entities"])
        nested = _nested(gold) | (_nested(keys_of(guesses)) - gold)
        for name, sides in parts.items():
            for side, entities in zip(sides, (guesses, row["entities"]), strict=True):
                side.append([entity for entity in entities if (keys_of([entity]) <= nested) == (name == "nested")])
    return {name: _overall(*sides) for name, sides in parts.items()}


def by_novelty(rows: Sequence[Row], found: Sequence[Entities], train: Sequence[Row]) -> dict[str, Any]:
    """Apart, the entities whose words are an entity somewhere in `train`, and those that cannot be known by heart."""

    def words_of(row: Row, entity: Mapping[str, Any]) -> str:
        return row["text"][entity["start"] : entity["end"]].casefold()

    known = {words_of(row, entity) for row in train for entity in row["entities"]}

    def part(entities: Sequence[Entities], seen: bool) -> list[Entities]:
        return [
            [e for e in own if (words_of(row, e) in known) == seen] for row, own in zip(rows, entities, strict=True)
        ]

    gold = [row["entities"] for row in rows]
    return {name: _overall(part(found, seen), part(gold, seen)) for name, seen in (("seen", True), ("new", False))}


def _overall(found: Sequence[Entities], gold: Sequence[Entities]) -> dict[str, float]:
    return {key: value for key, value in span_scores(found, gold).items() if key != "by_type"}


def errors_of(row: Row, guesses: Entities) -> Iterator[Row]:
    """Pairs wrong predictions with missed entities: the same span is a type error, an overlap a boundary error."""
    gold, predicted = keys_of(row["entities"]), keys_of(guesses)
    missed, wrong = sorted(gold - predicted), sorted(predicted - gold)

    def error(kind: str, truth: Key | None, guess: Key | None) -> Row:
        shown = [
            key and {"word": row["text"][key[0] : key[1]], "start": key[0], "type": key[2]} for key in (truth, guess)
        ]
        return {"kind": kind, "source": row["source"], "gold": shown[0], "predicted": shown[1]}

    for kind, pairs_with in (("type", lambda one, other: one[:2] == other[:2]), ("boundary", _overlap)):
        for guess in list(wrong):
            if (truth := next((key for key in missed if pairs_with(key, guess)), None)) is not None:
                missed.remove(truth)
                wrong.remove(guess)
                yield error(kind, truth, guess)
    yield from (error("missed", truth, None) for truth in missed)
    yield from (error("spurious", None, guess) for guess in wrong)


def analyse(rows: Sequence[Row], found: Sequence[Entities]) -> dict[str, Any]:
    by_length = {}
    for name, lengths in LENGTHS.items():
        chosen = [at for at, row in enumerate(rows) if len(row["words"] or row["text"].split()) in lengths]
        by_length[name] = _overall([found[at] for at in chosen], [rows[at]["entities"] for at in chosen])
    errors = [error for row, guesses in zip(rows, found, strict=True) for error in errors_of(row, guesses)]
    counts = Counter(error["kind"] for error in errors)
    right = sum(len(keys_of(row["entities"]) & keys_of(guesses)) for row, guesses in zip(rows, found, strict=True))
    return {
        "by_length": by_length,
        "by_nesting": _by_nesting(rows, found),
        "error_counts": {kind: counts[kind] for kind in ("boundary", "type", "missed", "spurious")},
        "type_accuracy": 100 * right / max(right + counts["type"], 1),  # among the gold spans that were found
        "errors": errors,
    }
