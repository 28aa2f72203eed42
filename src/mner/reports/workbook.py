"""Writes tables as an Excel workbook, a row at a time. Text stays text."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ..data.result_sheets import text_cell
from ..data.tables.cells import Record

MOST_ROWS = 1_048_576
WIDTHS = {"name": 32, "variants": 24, "may_be": 24, "note": 120}
FORMATS = {"size": "0.00%", "centrality": "0%"}  # by a column's last word


def _cell(sheet: Any, column: str, value: Any) -> Any:
    if isinstance(value, str) and value:
        return text_cell(sheet, value)
    if value is not None and (number_format := FORMATS.get(column.rpartition("_")[2])):
        (cell := WriteOnlyCell(sheet, value)).number_format = number_format
        return cell
    return None if value == "" else value


def _fill(sheet: Any, columns: list[str], rows: Iterable[Record]) -> int:
    sheet.freeze_panes, header = "B2", [WriteOnlyCell(sheet, column) for column in columns]
    for number, (column, cell) in enumerate(zip(columns, header, strict=True), 1):
        cell.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(number)].width = WIDTHS.get(column, max(len(column) + 4, 12))
    sheet.append(header)
    last = 1
    for row in rows:
        sheet.append([_cell(sheet, column, row.get(column)) for column in columns])
        if (last := last + 1) > MOST_ROWS:
            break
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
    return last


def write_workbook(path: Path, sheets: Mapping[str, tuple[list[str], Iterable[Record]]]) -> None:
    book = Workbook(write_only=True)
    too_long = [title for title, table in sheets.items() if _fill(book.create_sheet(title), *table) > MOST_ROWS]
    book.save(path)  # which also removes openpyxl's temporary files
    if too_long:
        raise ValueError(f"the sheet {too_long[0]!r} needs more than Excel's {MOST_ROWS:,} rows; write a .csv file")
