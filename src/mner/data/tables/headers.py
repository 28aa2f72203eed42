"""Finds a table's header below its title rows, and says so when it is in doubt."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..text_files import MissingColumn, ReadingError
from .cells import no_such_column, plain

logger = logging.getLogger(__name__)
HEADER_WITHIN_ROWS = 20
Rows = Mapping[int, Sequence[str]]  # by the line on which each starts


def _width(cells: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _opens_a_table(readings: Mapping[str, Rows], mark: str, line: int) -> bool:
    """A header is wider than any row above it, and no other delimiter makes it a later row of a table."""
    for other, rows in readings.items():
        above = max((_width(cells) for at, cells in rows.items() if at < line), default=0)
        here = _width(rows.get(line, ()))
        if here <= above and (other == mark or (above > 1 and here != 1)):
            return False
    return True


def find_header(path: Path, readings: Mapping[str, Rows], known: Sequence[str], unit: str) -> tuple[str, int]:
    """The delimiter and line of the header, given the first rows as each delimiter splits them, the likeliest first.

    The header names one of the `known` columns.
    """
    wanted = set(map(plain, known))
    early = [(mark, line, cells) for mark, rows in readings.items() for line, cells in rows.items()]
    naming = [(mark, line, cells) for mark, line, cells in early if wanted.intersection(map(plain, cells))]
    headers = [(mark, line, cells) for mark, line, cells in naming if _opens_a_table(readings, mark, line)]
    if not headers:
        _, line, cells = min(early, key=lambda row: (_width(row[2]) < 2, row[1], -len(row[2])), default=("", 1, []))
        other = f", or give --header_line {naming[0][1]} if that is the header" if naming else ""
        cause = no_such_column(f"{path}, {unit} {line},", known, cells)
        raise (ReadingError if naming else MissingColumn)(cause, with_flags=f"name one with --text_column{other}")
    mark, line, cells = min(headers, key=lambda row: (row[1], -len(row[2])))
    position, name = next((at, name) for at, name in enumerate(map(plain, cells)) if name in wanted)
    repeats = [at for at, row in readings[mark].items() if list(map(plain, row[position:][:1])) == [name]]
    if rivals := sorted({*repeats, *(at for _, at, _ in headers)} - {line}):
        cause = f"{path}: {unit} {line} or {unit} {rivals[0]} may be the header"
        raise ReadingError(cause, "remove the one that is not", "give --header_line")
    if line > min(readings[mark]):
        logger.warning(f"{path}: the header is taken to be {unit} {line}, and what is above it a title")
    return mark, line
