"""A corpus in a CSV, TSV or Excel table: a row a post, with its lists written out in the cells."""

import ast
import json
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...processing.posts import is_empty_cell
from ..table_files import read_table
from ..tables.cells import Record, find_column, plain
from ..text_files import ReadingError, read_lines
from .conll import IMAGE_LINE
from .tags import TAG

TEXTS = ("text", "tokens")
LABELS = ("entities", "spans", "label", "ner_tags")
LAYOUTS = (
    "a table of a corpus has a row a post, with the columns text and entities, or tokens and ner_tags. "
    "A word a row is read only as CoNLL columns, with tabs and no header"
)


def is_table(path: Path) -> bool:
    """CoNLL columns are saved as .tsv and .txt too, and now and then as .csv."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in (".csv", ".tsv", ".txt"):
        return suffix == ".xlsx"
    first = next((line.strip() for line in read_lines(path) if line.strip()), IMAGE_LINE)
    if first.startswith((IMAGE_LINE, "{", "[")) or TAG.fullmatch(first.split()[-1]):
        return False
    return suffix == ".csv" or any(plain(name.strip('"')) in TEXTS for name in first.split("\t"))


def _python_list(text: str) -> Any:
    """numpy writes ['a' 'b'], which Python would read as the one item 'ab'."""
    tokens = [token for token in tokenize.generate_tokens(StringIO(text).readline) if token.type != tokenize.NL]
    if any(one.type == other.type == tokenize.STRING for one, other in pairwise(tokens)):
        raise SyntaxError
    return ast.literal_eval(text)


def _list_in(cell: Any, place: str) -> list[Any]:
    if is_empty_cell(cell):
        return []
    for parse in (json.loads, _python_list):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, tokenize.TokenError):
            if isinstance(value := parse(cell.strip() if isinstance(cell, str) else str(cell)), list):
                return value
    advice = "put commas between its items" if re.match(r"\s*\[.*['\"}]\s+['\"{]", str(cell)) else LAYOUTS
    raise ValueError(f"{place} is no list as JSON or Python writes one: {cell!r:.80}; {advice}")


def table_records(path: Path) -> Iterator[tuple[str, Record]]:
    try:
        for place, given in read_table(path, TEXTS):
            names = {find_column(path, list(given), name): name for name in (*LABELS, "image")}
            record = {names.get(column, column): cell for column, cell in given.items()}
            if (labels := next((name for name in LABELS if name in record), None)) is None:
                raise ValueError(f"{path} has the columns {', '.join(map(repr, record))}; {LAYOUTS}")
            lists = record.keys() & {"tokens", labels}
            yield place, record | {name: _list_in(record[name], f"{path.name}, {place}: {name}") for name in lists}
    except ReadingError as error:
        raise (ValueError(f"{error}; {LAYOUTS}") if "has no column" in error.cause else error) from None
