"""Reads text and JSON files, with errors that name the file and the line."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ADVICE = "save it as UTF-8, or give `mner predict` its --encoding"


def read_lines(path: Path, encoding: str = "utf-8-sig", newline: str | None = None) -> Iterator[str]:
    name = encoding.removesuffix("-sig")
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding=encoding, newline=newline
        ) as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise ValueError(f"{path}, line {number}: it holds NUL bytes, so it is not {name} text; {ADVICE}")
                yield line
    except UnicodeError as error:
        raise ValueError(f"{path} is not {name} text ({error}); {ADVICE}") from error


def read_json(path: Path) -> Any:
    try:
        return json.loads("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error


def read_json_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"{path}, line {number}: not valid JSON: {error.msg}") from error
        if not isinstance(record, dict):
            raise ValueError(f"{path}, line {number}: expected a JSON object, got {type(record).__name__}")
        yield number, record
