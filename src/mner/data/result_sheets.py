"""Writes rows as an Excel sheet, in which text stays text and nothing is cut."""

import re
from collections.abc import Iterable
from contextlib import closing
from datetime import date, time
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from ..processing.text.code_units import encodable
from .result_files import cell_text
from .tables.cells import Record

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's
LARGEST_EXACT = 10**15  # Excel keeps 15 digits, which is fewer than a post's id has
# What XML cannot hold, and an underscore that Excel would take for the start of such an escape.
UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class TooLargeForExcel(ValueError):
    pass


def _escaped(text: str) -> str:
    return UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", encodable(text))


def text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _escaped(text))
    cell.data_type, cell.number_format = "s", "@"  # whatever it starts with, and also when it is edited
    return cell


def _value(value: Any, place: str, column: str) -> Any:
    is_number = isinstance(value, int | float | Decimal) and value == value and -LARGEST_EXACT < value < LARGEST_EXACT
    if is_number or (isinstance(value, date | time) and getattr(value, "tzinfo", None) is None):
        return value
    if len(_escaped(text := cell_text(value)).encode("utf-16-le")) > 2 * MAX_CHARACTERS:
        raise TooLargeForExcel(f"{place}: {column!r} is longer than the {MAX_CHARACTERS:,} characters of an Excel cell")
    return text or None


def _values(number: int, place: str, row: Record) -> list[Any]:
    if number > MAX_ROWS or len(row) > MAX_COLUMNS:
        raise TooLargeForExcel(f"{place}: an Excel sheet ends at {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns")
    return [_value(value, place, column) for column, value in row.items()]


def check_fits_a_sheet(source: Path, records: Iterable[tuple[str, Record]]) -> None:
    try:
        for number, (place, record) in enumerate(records, 2):
            _values(number, f"{source}, {place}", record)
    except TooLargeForExcel as error:
        raise ValueError(f"{error}; write .jsonl or .parquet") from None


def write_sheet(path: Path, rows: Iterable[Record], columns: list[str]) -> None:
    book = Workbook(write_only=True)
    with closing(sheet := book.create_sheet("posts")):
        sheet.freeze_panes = "A2"
        for number, row in enumerate(chain([{column: column for column in columns}], rows), 1):
            whole = {column: row.get(column) for column in columns}
            values = _values(number, f"row {number} of the output", whole)
            sheet.append([text_cell(sheet, value) if isinstance(value, str) else value for value in values])
    book.save(path)
