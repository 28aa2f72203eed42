"""Reads a list of names to watch for: a name a line, or a table with a column `name`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..inference.given_entities import checked_names
from ..processing.names import name_key
from ..processing.posts import is_empty_cell
from .table_files import FORMATS, TableFile, read_table
from .text_files import read_lines

COLUMNS = ["name", "names"]
SEPARATOR = re.compile(r"[;\t|]|(?<!\d),|,(?!\d)")


def _lines(path: Path) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if SEPARATOR.search(line):
            raise ValueError(
                f"{path}, line {number}: {line[:60]!r} may be one name or several; write one a line, "
                "or, if it is one name, make the list a table whose header is `name`"
            )
        yield f"line {number}", line


def _cells(path: Path) -> Iterator[tuple[str, Any]]:
    for place, record in read_table(path, COLUMNS):
        yield place, record.get("name", record.get("names"))


def read_names(path: Path) -> list[str]:
    """Each name once, in its first spelling."""
    is_table = Path(path.name.lower().removesuffix(".gz")).suffix in FORMATS and (
        TableFile(path, COLUMNS).format != "text"
    )
    names: dict[str, str] = {}
    for place, name in _cells(path) if is_table else _lines(path):
        if not is_empty_cell(name):
            _check([name], f"{path}, {place}")
            names.setdefault(name_key(name), name.strip())
    if not names:
        raise ValueError(f"{path} holds no names; write one a line, or one a row under `name`")
    _check(list(names.values()), path)
    return list(names.values())


def _check(names: list[Any], place: object) -> None:
    try:
        checked_names(names)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None
