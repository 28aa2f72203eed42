"""The rows of CSV, TSV and other delimited text."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...processing.media.images import MAX_IMAGE_BYTES
from ..text_files import ReadingError, read_lines
from .cells import plain
from .headers import HEADER_WITHIN_ROWS

DELIMITERS = ",;\t|"
NO_QUOTES = "give --quotes false if the file does not quote its cells"


def delimited_rows(
    path: Path, encoding: str, delimiter: str, quotes: bool | None, strict: bool = True, first_line: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, after the line on which it starts."""
    csv.field_size_limit(2 * MAX_IMAGE_BYTES)  # a cell may hold a data URI
    lines, line = islice(read_lines(path, encoding, newline=""), first_line - 1, None), first_line
    quoting = csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, strict=strict, quoting=quoting)  # type: ignore[arg-type]
    try:
        for cells in reader:
            last = first_line + reader.line_num - 1
            if strict and quotes is None and delimiter == "\t" and last > line and _may_be_several_rows(cells):
                raise ReadingError(
                    f'{path}, line {line}: a cell that starts with " runs on to line {last}',
                    "save the table as .csv or .xlsx",
                    f"{NO_QUOTES}, or --quotes true if that is one cell",
                )
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = last + 1
    except csv.Error as error:
        advice = 'a cell that starts with " must end with one, and have those inside it doubled'
        raise ReadingError(f"{path}, line {line}: {error}", advice, f"{advice}; {NO_QUOTES}") from error


def _may_be_several_rows(cells: list[str]) -> bool:
    """Many programs write TSV without quoting, and a post that starts with a quotation mark then swallows rows."""
    return len(cells) == 1 or any("\t" in cell for cell in cells)


def is_table(path: Path, encoding: str, known: Sequence[str]) -> bool:
    """Whether a .txt file has a header or tabs, as Excel's "Unicode text" does, and so is not a post a line."""
    lines = (line for line in read_lines(path, encoding) if line.strip())
    rows = [list(map(plain, line.split("\t"))) for line in islice(lines, HEADER_WITHIN_ROWS)]
    named = any(set(map(plain, known)) & set(cells) and (at == 0 or len(cells) > 1) for at, cells in enumerate(rows))
    return named or (len(rows) > 1 and len(rows[0]) == len(rows[1]) > 1)
