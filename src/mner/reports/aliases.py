"""The user's own merges: a table of names and their aliases."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import regex

from ..data.result_files import without_apostrophe
from ..data.table_files import read_table
from ..data.tables.cells import plain
from ..data.text_files import ReadingError
from ..processing.names import name_key
from ..processing.posts import is_empty_cell

WANTED = "the header must have one of 'name' and 'canonical', and 'alias' or 'aliases'"
_BETWEEN_ALIASES = regex.compile(r"(?<!&#?\w+);|[|\n]")


class Target(NamedTuple):
    name: str
    type: str | None


Aliases = Mapping[str, Target]  # by an alias's key


def _text(value: Any) -> str:
    return "" if is_empty_cell(value) else without_apostrophe(str(value).strip())


def _rows(path: Path) -> Iterator[tuple[str, str, Target]]:
    """Each alias after its place. A row with no alias, as in a list of all names, says nothing."""
    for place, record in read_table(path, ("alias", "aliases")):
        row = {plain(column): value for column, value in record.items()}
        if len(columns := row.keys() & {"name", "canonical"}) != 1:
            raise ReadingError(f"{path} has the columns {', '.join(map(repr, record))}")
        target, several = Target(_text(row[columns.pop()]), _text(row.get("type")) or None), row.get("aliases")
        several = several if isinstance(several, list) else _BETWEEN_ALIASES.split(_text(several))
        for alias in filter(None, map(_text, [row.get("alias"), *several])):
            if not target.name:
                raise ValueError(f"{path}, {place}: the alias {alias!r} has no name")
            yield place, alias, target


def read_aliases(path: Path) -> Aliases:
    try:
        rows = list(_rows(path))
    except ReadingError as error:
        if str(error) != error.cause:  # it has advice of its own
            raise
        raise ValueError(f"{error}; {WANTED}") from error
    aliases: dict[str, Target] = {}
    for place, alias, target in rows:
        if (earlier := aliases.setdefault(name_key(alias), target)) != target:
            raise ValueError(f"{path}, {place}: {alias!r} is already an alias of {earlier.name!r}")
    for place, _, target in rows:
        if name_key(further := aliases.get(name_key(target.name), target).name) != name_key(target.name):
            raise ValueError(f"{path}, {place}: {target.name!r} is itself an alias of {further!r}; give that name")
    return aliases
