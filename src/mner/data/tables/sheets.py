"""The rows of an Excel workbook's sheet."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ...processing.posts import is_empty_cell
from ..text_files import ReadingError
from .cells import plain
from .headers import HEADER_WITHIN_ROWS
from .workbooks import Cell, open_workbook

# Outside quotes and brackets, a formula that opens with a sign or has words side by side is no formula.
PROSE = re.compile(r"^\s*[^\w\s(+\-{$#]|\w\s+\w|^\s*[^\W\d]+\s*$")
QUOTED = re.compile(r"""\"[^"]*"|'[^']*'(?=!)|\[[^\]]*\]""")
SheetRows = Iterator[tuple[int, list[Any]]]


class Uncomputed(str):
    """A formula that no spreadsheet program has saved a value for."""


def choose_sheet(path: Path, wanted: str | None, known: Sequence[str]) -> str:
    """With none wanted, the one visible sheet that has a `known` column."""
    with open_workbook(path) as book:
        names = [sheet.title for sheet in book.wb.worksheets if wanted or sheet.sheet_state == "visible"]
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


def _value(cell: Cell) -> Any:
    """pandas stores any text that starts with `=` as a formula, with 0 or nothing as its value."""
    if cell.formula is None or not (cell.kind == "e" or (cell.kind == "n" and not cell.value)):
        return cell.value
    if cell.value == "#NAME?" or PROSE.search(QUOTED.sub("0", cell.formula)):
        return f"={cell.formula}"
    return Uncomputed(f"={cell.formula}") if cell.value is None else cell.value


def sheet_rows(path: Path, name: str) -> SheetRows:
    """Each row that is not blank, after its number. A formula gives the value that Excel last saved."""
    with open_workbook(path) as book, book.parsing(name) as parser:
        for number, cells in parser.parse():
            values = {cell.column: _value(cell) for cell in cells}
            if width := max((at for at, value in values.items() if not is_empty_cell(value)), default=0):
                yield number, [values.get(at) for at in range(1, width + 1)]
