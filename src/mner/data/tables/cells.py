"""Columns by name, nested ones too, and the images that a row's cells name."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...processing.media.images import is_data_uri, is_url
from ...processing.posts import is_empty_cell

Record = dict[str, Any]
ABSENT: Any = object()


def plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def no_such_column(place: object, wanted: Sequence[str], columns: Sequence[str]) -> str:
    found = ", ".join(repr(column[:40]) for column in columns[:30])
    return f"{place} has no column {' or '.join(map(repr, wanted))}; it has {found or 'none'}"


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


def _listed(value: Any) -> Any:
    """A table's cell holds a list as text: JSON, or as pandas writes it."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(value)
    return value


def images_in(value: Any, folder: Path) -> list[Any]:
    """The images of a cell, or of a list of cells. Paths are relative to `folder`, and an empty cell is no image."""
    if isinstance(value, Mapping) and value.keys() & {"bytes", "path"}:
        value = value.get("bytes") or value.get("path")
    value = _listed(value.strip()) if isinstance(value, str) else value
    if isinstance(value, list):
        return [image for item in value for image in images_in(item, folder)]
    if value is ABSENT or is_empty_cell(value):
        return []
    return [folder / value if isinstance(value, str) and not is_url(value) and not is_data_uri(value) else value]
