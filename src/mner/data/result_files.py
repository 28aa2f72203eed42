"""Writes rows with their results: JSON Lines, CSV or Parquet."""

import base64
import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from ..processing.text.code_units import encodable
from .tables.cells import Record

OUTPUT_SUFFIXES = (".jsonl", ".csv", ".parquet", ".xlsx")
ROWS_PER_GROUP = 4096
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


def _json_text(value: Any) -> str:
    """For what JSON has no form of: bytes as base64, and dates and decimals as they print."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return json.dumps(_finite(value), ensure_ascii=False, default=_json_text)


def looks_like_a_formula(text: str) -> bool:
    return bool(FORMULA.match(text)) and not NUMBER.fullmatch(text)


def cell_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    return encodable(to_json(value) if isinstance(value, list | dict | bool) else _json_text(value))


def csv_cell(value: Any) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe, which makes it text."""
    return f"'{text}" if looks_like_a_formula(text := cell_text(value)) else text


def without_apostrophe(text: str) -> str:
    """Undoes `csv_cell`."""
    return text[1:] if text.startswith("'") and looks_like_a_formula(text[1:]) else text


def write_json_lines(path: Path, rows: Iterable[Record]) -> None:
    # Half a surrogate pair, as in a cut-off emoji, has no UTF-8 form; this writes it as JSON's own escape.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def write_csv(path: Path, rows: Iterable[Record], columns: list[str], with_bom: bool) -> None:
    with path.open("w", encoding="utf-8-sig" if with_bom else "utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(csv_cell, columns))
        writer.writerows([csv_cell(row.get(column)) for column in columns] for row in rows)


def _groups(rows: Iterable[Record]) -> Iterator[list[Record]]:
    rows = map(encodable, rows)
    while group := list(islice(rows, ROWS_PER_GROUP)):
        yield group


def infer_schema(read: Callable[[], Iterable[Record]], columns: list[str], source: Path) -> pyarrow.Schema:
    """The Parquet types that fit every row. They are tried here, so that no refusal comes after the tagging."""
    types = {column: pyarrow.schema([(column, pyarrow.null())]) for column in encodable(columns)}
    try:
        for group in _groups(read()):
            for column in types:
                found = pyarrow.schema([(column, pyarrow.array([row.get(column) for row in group]).type)])
                types[column] = pyarrow.unify_schemas([types[column], found], promote_options="permissive")
        for group in _groups(read()):
            for column in types:
                pyarrow.array([row.get(column) for row in group], types[column].field(0).type)
        for column in types:
            pyarrow.parquet.write_table(types[column].empty_table(), pyarrow.BufferOutputStream())
    except (pyarrow.ArrowException, OverflowError) as error:
        raise ValueError(f"{source}: Parquet cannot hold the column {column!r} ({error}); write .jsonl") from error
    return pyarrow.schema([schema.field(0) for schema in types.values()])


def write_parquet(path: Path, rows: Iterable[Record], schema: pyarrow.Schema) -> None:
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for group in _groups(rows):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
