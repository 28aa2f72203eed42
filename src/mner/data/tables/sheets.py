"""The rows of an Excel workbook's sheet."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from ...processing.posts import is_empty_cell
from ..text_files import ReadingError
from .cells import plain
from .headers import HEADER_WITHIN_ROWS

DAMAGE = (BadZipFile, KeyError, IndexError, SyntaxError, EOFError, TypeError, ValueError, OSError, zlib.error)


def _unreadable(path: Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is not an Excel workbook that can be read ({error}); save it as .xlsx, with no password")


def _open(path: Path) -> openpyxl.Workbook:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
            return openpyxl.load_workbook(path, read_only=True, data_only=True)
    except DAMAGE as error:
        raise _unreadable(path, error) from error


def choose_sheet(path: Path, wanted: str | None, known: Sequence[str]) -> str:
    """With none wanted, the one visible sheet that has a `known` column."""
    with closing(_open(path)) as book:
        names = [sheet.title for sheet in book.worksheets if wanted or sheet.sheet_state == "visible"]
    if not names or wanted not in (None, *names):
        raise ValueError(f"{path} has no sheet {wanted or ''!r}; it has {', '.join(map(repr, names)) or 'none'}")
    if wanted or len(names) == 1:
        return wanted or names[0]
    starts = {name: list(islice(sheet_rows(path, name), HEADER_WITHIN_ROWS)) for name in names}
    words = {name: {plain(str(value)) for _, cells in rows for value in cells} for name, rows in starts.items() if rows}
    tables = [name for name in words if words[name].intersection(map(plain, known))] or list(words) or names[:1]
    if len(tables) > 1:
        cause = f"{path} has tables on several sheets: {', '.join(map(repr, tables))}"
        raise ReadingError(cause, "save the one to read as a file of its own", "choose one with --sheet")
    return tables[0]


def sheet_rows(path: Path, name: str) -> Iterator[tuple[int, list[Any]]]:
    """Each row that is not blank, after its number. A formula gives the value that Excel last saved."""
    with closing(_open(path)) as book:
        sheet = book[name]
        sheet.reset_dimensions()  # some writers state a wrong size, which would cut the sheet short
        try:
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                if width := max((at for at, value in enumerate(values, 1) if not is_empty_cell(value)), default=0):
                    yield number, [unescape(value) if isinstance(value, str) else value for value in values[:width]]
        except DAMAGE as error:
            raise _unreadable(path, error) from error
