"""Reads a catalogue: a name a line, or a table with a column `name`."""

import re
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import Any

from ..processing.catalogues import Catalogue
from ..processing.entries import NAME_KEYS, by_plain_keys, items_of
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import is_data_uri, is_url
from .formats import FORMATS
from .result_files import without_apostrophe
from .table_files import TableFile, read_table
from .text_files import read_lines

SEPARATOR = re.compile(r"[;\t|]|(?<!\d),|,(?!\d)")
Rows = Iterator[tuple[str, Any]]


def _lines(path: Path) -> Rows:
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if SEPARATOR.search(line):
            raise ValueError(
                f"{path}, line {number}: {line[:60]!r} may be one name or several; write one a line, "
                "or, if it is one name, make the list a table whose header is `name`"
            )
        if line:
            yield f"{path}, line {number}", line


def _example(source: Any, folder: Path) -> Any:
    """A file may come from anyone, so its URLs reach no private address. Windows writes paths with backslashes."""
    if not isinstance(source, str) or is_data_uri(source):
        return source
    return PublicUrl(source) if is_url(source) else folder / Path(source.replace("\\", "/")).expanduser()


def _cells(path: Path) -> Rows:
    folder = path.absolute().parent
    for place, record in read_table(path, NAME_KEYS):
        row = {key: without_apostrophe(cell) if isinstance(cell, str) else cell for key, cell in record.items()}
        row = by_plain_keys(row)
        for key in row.keys() & {"example", "examples"}:
            row[key] = [_example(source, folder) for source in items_of(row[key])]
        if any(items_of(row.get(key)) for key in (*NAME_KEYS, "alias", "aliases", "example", "examples")):
            yield f"{path}, {place}", row


def read_catalogue(path: str | Path) -> Catalogue:
    """From any table that posts come in, or from a text file of a name a line. Examples start at the file's folder."""
    path = Path(path)
    is_table = Path(path.name.lower().removesuffix(".gz")).suffix in FORMATS and (
        TableFile(path, ["name", "names"]).format != "text"  # a first line "Canonical" is a name
    )
    places, rows = tee(_cells(path) if is_table else _lines(path))
    if not (catalogue := Catalogue((row for _, row in rows), (place for place, _ in places))):
        raise ValueError(f"{path} holds no names; write one a line, or one a row under `name`")
    return catalogue
