"""The one reader of tables: CSV, TSV, Excel, JSON, JSON Lines, Parquet and plain text."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet

from ..processing.posts import is_empty_cell
from .formats import FORMATS, TEXT_FORMATS
from .tables.cells import Record, find_column, nested_names, no_such_column, plain
from .tables.delimited import DELIMITERS, delimited_rows, is_table
from .tables.headers import HEADER_WITHIN_ROWS, find_header
from .tables.sheets import SheetRows, Uncomputed, choose_sheet, sheet_rows
from .text_files import marked_encoding, read_json_lines, read_json_records, read_lines

PARQUET_BATCH_ROWS = 256
Records = Iterator[tuple[str, Record]]


def _as_text(value: Any) -> str:
    return "" if value is None else str(value)


@dataclass
class TableFile:
    path: Path
    known: Sequence[str]  # columns of text, of which the header names at least one
    encoding: str = "utf-8"
    header_line: int | None = None
    quotes: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        name = self.path.name.lower()
        self.suffix = Path(name.removesuffix(".gz")).suffix
        if self.suffix not in (TEXT_FORMATS if name.endswith(".gz") else FORMATS):
            accepted = f"{', '.join(FORMATS)}, and the kinds that are text with .gz"
            raise ValueError(f"{self.path}: unknown kind of file; accepted: {accepted}")
        if not self.path.is_file():
            raise FileNotFoundError(f"the input {self.path} does not exist")
        try:
            self.encoding = (
                codecs.lookup(self.encoding).name.replace("utf-8-sig", "utf-8").replace("utf-8", "utf-8-sig")
            )
        except LookupError:
            raise ValueError(f"unknown encoding {self.encoding!r}; examples: utf-8, utf-16, cp1252") from None
        self.header: list[str] = []  # the columns that the file declares, known once reading has begun

    @cached_property
    def format(self) -> str:
        kind = FORMATS[self.suffix]
        return (
            "csv" if kind == "text" and (self.header_line or is_table(self.path, self.encoding, self.known)) else kind
        )

    def records(self) -> Records:
        """Each row, after its place in the file. Blank rows are skipped."""
        return getattr(self, f"_{self.format}_records")()

    def survey(self, nested: bool) -> tuple[int, list[str], list[str]]:
        """Reads the whole file: how many rows it has, its columns, and those with the nested ones if asked."""
        total, columns, names = 0, dict[str, None](), dict[str, None]()
        for _, record in self.records():
            total += 1
            columns.update(dict.fromkeys(record))
            if nested or total == 1:
                names.update(dict.fromkeys(nested_names(record)))
        return total, self.header or list(columns), list(dict.fromkeys([*self.header, *columns, *names]))

    def is_from_excel(self) -> bool:
        return self.format == "xlsx" or self.encoding != "utf-8-sig" or marked_encoding(self.path) is not None

    def _text_records(self) -> Records:
        self.header = [self.known[0]]
        for number, line in enumerate(read_lines(self.path, self.encoding), 1):
            if line.strip():
                yield f"line {number}", {self.known[0]: line.rstrip("\n")}

    def _jsonl_records(self) -> Records:
        return ((f"line {number}", record) for number, record in read_json_lines(self.path, self.encoding))

    def _json_records(self) -> Records:
        return read_json_records(self.path, self.encoding)

    def _parquet_records(self) -> Records:
        try:
            with pyarrow.parquet.ParquetFile(self.path) as file:
                self.header = file.schema_arrow.names
                rows = (row for batch in file.iter_batches(PARQUET_BATCH_ROWS) for row in batch.to_pylist())
                yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(f"{self.path} is not a Parquet file that can be read: {error}") from error

    @cached_property
    def _delimiter_and_header(self) -> tuple[str, int]:
        usual, readings = "," if self.suffix == ".csv" else "\t", {}
        for mark in sorted(DELIMITERS, key=lambda mark: mark != usual):
            rows = delimited_rows(self.path, self.encoding, mark, self.quotes, False, self.header_line or 1)
            readings[mark] = dict(islice(rows, 1 if self.header_line else HEADER_WITHIN_ROWS))
        return find_header(self.path, readings, self.known, "line")

    def _csv_records(self) -> Records:
        delimiter, line = self._delimiter_and_header
        rows = delimited_rows(self.path, self.encoding, delimiter, self.quotes, first_line=line)
        return self._under_header(rows, "line", "", f"a text that holds {delimiter!r} must be in quotes")

    @cached_property
    def _sheet_and_header(self) -> tuple[str, int, int]:
        """Also the width of the first rows, since a column with no name has no cell in the header."""
        sheet = choose_sheet(self.path, self.sheet, self.known)
        rows = (row for row in sheet_rows(self.path, sheet) if row[0] >= (self.header_line or 1))
        early = [(at, list(map(_as_text, cells))) for at, cells in islice(rows, HEADER_WITHIN_ROWS)]
        _, line = find_header(self.path, {sheet: dict(early[:1] if self.header_line else early)}, self.known, "row")
        return sheet, line, max(len(cells) for at, cells in early if at >= line)

    def _sheet_rows(self) -> SheetRows:
        sheet, line, width = self._sheet_and_header
        return ((at, cells + [None] * (width - len(cells))) for at, cells in sheet_rows(self.path, sheet) if at >= line)

    def _xlsx_records(self) -> Records:
        known, columns = set(map(plain, self.known)), list[str]()
        for place, record in self._under_header(self._sheet_rows(), "row", None, "give each column a name"):
            columns = columns or [column for column in record if plain(column) in known]
            if formula := next((record[key] for key in columns if isinstance(record[key], Uncomputed)), None):
                cause = f"{self.path}, {place}: the formula {formula[:40]!r} has no saved value"
                raise ValueError(f"{cause}; open the workbook in a spreadsheet program, and save it")
            record = {key: str(value) if isinstance(value, Uncomputed) else value for key, value in record.items()}
            yield place, record | {key: _as_text(record[key]) for key in columns}  # Excel stores "2024" as a number

    def _under_header(self, rows: Iterable[tuple[int, list[Any]]], unit: str, blank: Any, advice: str) -> Records:
        rows = iter(rows)
        line, names = next(rows)
        self.header = [f"column {at}" if is_empty_cell(name) else str(name) for at, name in enumerate(names, 1)]
        if twice := [name for name, count in Counter(self.header).items() if count > 1]:
            raise ValueError(f"{self.path}, {unit} {line}: two columns are called {twice[0]!r}")
        for line, cells in rows:
            if not all(map(is_empty_cell, cells[len(names) :])):
                raise ValueError(f"{self.path}, {unit} {line}: {len(cells)} cells under {len(names)} columns; {advice}")
            yield f"{unit} {line}", dict(zip(self.header, cells + [blank] * len(names), strict=False))


def read_table(path: Path, known: Sequence[str]) -> Records:
    """Each record after its place, such as "line 3", for a file that has no flags of its own.

    The table must have at least one of the `known` columns. Those get the spelling that they have in `known`, whatever
    their case and spacing in the file. Each line of a plain .txt file is a record with the first of them.
    """
    table = TableFile(path, known)
    total, columns, _ = table.survey(nested=False)
    spelling = {found: name for name in known if (found := find_column(path, columns, name)) is not None}
    if total and not spelling:
        raise ValueError(no_such_column(path, known, columns))
    for place, record in table.records():
        yield place, {spelling.get(column, column): value for column, value in record.items()}
