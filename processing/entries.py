"""One entry of a user's catalogue, from a name, a dict or a table's row."""

from collections.abc import Mapping
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy
import regex

from .entities import Entry
from .names import name_key
from .posts import is_empty_cell
from .text.code_units import encodable
from .type_words import listed_role

MAX_NAME_CHARACTERS, MAX_DESCRIPTION_CHARACTERS = 200, 20_000
MAX_ALIASES, MAX_EXAMPLES = 1_000, 100
NAME_KEYS = ("name", "names", "canonical")
USUAL_TYPES = ("per", "org", "loc", "misc")  # in any case, these are the readers' own
_BETWEEN_ITEMS = regex.compile(r"(?<!&(?:amp|lt|gt|quot|apos|nbsp|#\w{1,7}));(?!base64,)|[|\n]")


def _text(value: Any, what: str, limit: int = MAX_NAME_CHARACTERS) -> str:
    """A spreadsheet or a data frame holds 911 as a number."""
    if isinstance(value, Real) and not isinstance(value, bool) and not is_empty_cell(value):
        value = str(value).removesuffix(".0")
    if not isinstance(value, str) or not 0 < len(value.strip()) <= limit:
        raise ValueError(f"{what} must be text of 1 to {limit:,} characters, got {str(value)[:40]!r}")
    return encodable(value.strip())


def _name(value: Any, what: str) -> str:
    return " ".join(normalize("NFC", _text(value, what)).split())


def _type(value: Any) -> str | None:
    name = None if is_empty_cell(value) else _name(value, "a type")
    return name and (name_key(name).upper() if name_key(name) in USUAL_TYPES else name)


def _optional(value: Any, what: str, limit: int) -> str | None:
    return None if is_empty_cell(value) else _text(value, what, limit)


def items_of(cell: Any) -> list[Any]:
    """A list, one item, or a text with `;` between its items."""
    if isinstance(cell, str):
        cell = [item.strip() for item in _BETWEEN_ITEMS.split(cell)]
    elif isinstance(cell, numpy.ndarray | set | frozenset):
        cell = cell.tolist() if isinstance(cell, numpy.ndarray) else sorted(cell, key=str)
    return [item for item in (cell if isinstance(cell, list | tuple) else [cell]) if not is_empty_cell(item)]


def by_plain_keys(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().casefold(): value for key, value in row.items()}


def _name_in(row: Mapping[str, Any]) -> Any:
    if "canonical" in row and ("name" in row or "names" in row):
        raise ValueError("it has both 'name' and 'canonical'; keep one of them")
    return next((row[key] for key in NAME_KEYS if key in row), None)


def as_entry(given: Any) -> Entry:
    """Its id is empty if none was given. Keys that are not an entry's are ignored, like a table's other columns."""
    if not isinstance(given, Entry | Mapping):
        return Entry("", _name(given, "a name"))
    row = vars(given) if isinstance(given, Entry) else by_plain_keys(given)
    aliases = [_name(alias, "an alias") for alias in items_of([row.get("alias")]) + items_of(row.get("aliases"))]
    if is_empty_cell(name := _name_in(row)):
        keys = ", ".join(repr(key[:40]) for key in list(row)[:30])
        raise ValueError(f"the alias {aliases[0]!r} has no name" if aliases else f"it has no 'name' among {keys}")
    return Entry(
        _optional(row.get("id"), "an id", 5 * MAX_NAME_CHARACTERS) or "",
        _name(name, "a name"),
        tuple(aliases),
        _type(row.get("type")),
        _optional(row.get("description"), "a description", MAX_DESCRIPTION_CHARACTERS),
        (*items_of(row.get("example")), *items_of(row.get("examples"))),
    )


def check_entry(entry: Entry) -> None:
    for what, items, limit in (("aliases", entry.aliases, MAX_ALIASES), ("examples", entry.examples, MAX_EXAMPLES)):
        if len(items) > limit:
            raise ValueError(f"{entry.name!r} has more than {limit:,} {what}, which is the limit")
    if entry.examples and entry.type and listed_role(entry.type) == "person":
        raise ValueError(f"{entry.name!r} is a person, who is never matched by looks; remove the examples")
