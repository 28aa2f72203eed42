"""Columns by name, nested ones too."""

from collections.abc import Iterator, Sequence
from typing import Any

Record = dict[str, Any]
ABSENT: Any = object()


def plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def listed_columns(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:30]) or "none"


def no_such_column(place: object, wanted: Sequence[str], columns: Sequence[str]) -> str:
    return f"{place} has no column {' or '.join(map(repr, wanted))}; it has {listed_columns(columns)}"


def find_column(place: object, columns: Sequence[str], wanted: str) -> str | None:
    """Case and spaces do not matter, unless they are all that tells two columns apart."""
    if wanted in columns:
        return wanted
    found = [column for column in columns if plain(column) == plain(wanted)]
    if len(found) > 1:
        raise ValueError(f"{place}: several columns could be {wanted!r}: {found}; name one exactly")
    return found[0] if found else None


def nested_names(value: Any) -> Iterator[str]:
    """The dotted name of each value in a record, outer ones first. A list's items share their names."""
    if isinstance(value, list):
        yield from (name for item in value for name in nested_names(item))
    elif isinstance(value, dict):
        yield from value
        yield from (f"{key}.{name}" for key, item in value.items() for name in nested_names(item))


def cell(value: Any, column: str) -> Any:
    """The value under a name such as `tweet.full_text`, or ABSENT. A list on the way gives a list."""
    if isinstance(value, list):
        return [found for item in value if (found := cell(item, column)) is not ABSENT]
    if not isinstance(value, dict):
        return ABSENT
    if column in value:
        return value[column]
    inner = (cell(item, column[len(key) + 1 :]) for key, item in value.items() if column.startswith(f"{key}."))
    return next((found for found in inner if found is not ABSENT), ABSENT)
