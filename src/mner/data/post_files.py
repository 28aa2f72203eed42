"""Reads files of posts: CSV, TSV, JSON Lines, Parquet and plain text."""

import codecs
import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow.parquet

from ..processing.images import MAX_IMAGE_BYTES
from .text_files import read_json_lines, read_lines

FORMATS = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".txt": "text"}
DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 20
PARQUET_BATCH_ROWS = 256
Record = dict[str, Any]


def _plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def find_column(columns: Sequence[str], wanted: str) -> str | None:
    """Case and spaces do not matter, unless they are all that tells two columns apart."""
    if wanted in columns:
        return wanted
    found = [column for column in columns if _plain(column) == _plain(wanted)]
    if len(found) > 1:
        raise ValueError(f"several columns could be {wanted!r}: {found}; name one exactly")
    return found[0] if found else None


@dataclass
class PostFile:
    path: Path
    text_column: str = "text"
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in FORMATS:
            raise ValueError(f"{self.path}: unknown kind of file; accepted: {', '.join(FORMATS)}")
        if not self.path.is_file():
            raise FileNotFoundError(f"the input {self.path} does not exist")
        try:
            self.encoding = (
                codecs.lookup(self.encoding).name.replace("utf-8-sig", "utf-8").replace("utf-8", "utf-8-sig")
            )
        except LookupError:
            raise ValueError(f"unknown encoding {self.encoding!r}; examples: utf-8, utf-16, cp1252") from None
        self.format = FORMATS[self.path.suffix.lower()]
        self.header: list[str] = []  # the columns that the file declares, known once reading has begun

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each row, after its place in the file. Blank rows are skipped."""
        return getattr(self, f"_{self.format}_records")()

    def no_such_column(self, wanted: str, columns: Sequence[str], flag: str) -> ValueError:
        found = ", ".join(repr(column[:40]) for column in columns[:30])
        return ValueError(f"{self.path} has no column {wanted!r}; it has {found or 'none'}. Name one with {flag}")

    def _text_records(self) -> Iterator[tuple[str, Record]]:
        self.header = [self.text_column]
        for number, line in enumerate(read_lines(self.path, self.encoding), 1):
            if line.strip():
                yield f"line {number}", {self.text_column: line.rstrip("\n")}

    def _jsonl_records(self) -> Iterator[tuple[str, Record]]:
        return ((f"line {number}", record) for number, record in read_json_lines(self.path, self.encoding))

    def _parquet_records(self) -> Iterator[tuple[str, Record]]:
        try:
            with pyarrow.parquet.ParquetFile(self.path) as file:
                self.header = file.schema_arrow.names
                rows = (row for batch in file.iter_batches(PARQUET_BATCH_ROWS) for row in batch.to_pylist())
                yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
        except pyarrow.ArrowException as error:
            raise ValueError(f"{self.path} is not a Parquet file: {error}") from error

    def _rows(self, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(2 * MAX_IMAGE_BYTES)  # a cell may hold a data URI
        reader = csv.reader(read_lines(self.path, self.encoding, newline=""), delimiter=delimiter, strict=strict)
        line = 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            advice = 'a cell that starts with " must end with one, and have those inside it doubled'
            raise ValueError(f"{self.path}, line {line}: {error}; {advice}") from error

    def _find_header(self) -> tuple[str, int]:
        """The delimiter and line of the first row that names the text column. What is above it is a title."""
        delimiters = sorted(DELIMITERS, key=lambda mark: mark != ("\t" if self.path.suffix.lower() == ".tsv" else ","))
        early = [(mark, *row) for mark in delimiters for row in islice(self._rows(mark, False), HEADER_WITHIN_ROWS)]
        naming = [row for row in early if any(_plain(cell) == _plain(self.text_column) for cell in row[2])]
        if not naming:
            first_wide = min(early, key=lambda row: (sum(map(bool, row[2])) < 2, row[1], -len(row[2])), default=None)
            raise self.no_such_column(self.text_column, first_wide[2] if first_wide else [], "--text_column")
        return min(naming, key=lambda row: (row[1], -len(row[2])))[:2]

    def _csv_records(self) -> Iterator[tuple[str, Record]]:
        delimiter, header_line = self._find_header()
        rows = (row for row in self._rows(delimiter, True) if row[0] >= header_line)
        names = next(rows)[1]
        self.header = [name if name.strip() else f"column {at}" for at, name in enumerate(names, 1)]
        if twice := [name for name in self.header if self.header.count(name) > 1]:
            raise ValueError(f"{self.path}, line {header_line}: two columns are called {twice[0]!r}")
        for line, cells in rows:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise ValueError(
                    f"{self.path}, line {line}: {len(cells)} cells under {len(names)} columns; "
                    f"a text that holds {delimiter!r} must be in quotes"
                )
            yield f"line {line}", dict(zip(self.header, cells + [""] * len(names), strict=False))
