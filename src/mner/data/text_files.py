"""Reads text and JSON files, with errors that name the file and the line."""

import codecs
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

OTHER_ENCODING = ("save it as UTF-8", "save it as UTF-8, or give its --encoding")
SPACE = re.compile(r"[ \t\n\r]*")
MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)


class ReadingError(ValueError):
    """A fault that a flag can settle. Only a caller that has the flags shows `with_flags` in place of the advice."""

    def __init__(self, cause: str, advice: str = "", with_flags: str = "") -> None:
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause, self.with_flags = cause, with_flags


class MissingColumn(ReadingError):
    """The table lacks the column that it was read for."""


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    return (gzip.open if path.suffix.lower() == ".gz" else open)(path, mode, **options)  # type: ignore[return-value]


def marked_encoding(path: Path) -> str | None:
    """The encoding that the file's byte-order mark names."""
    with suppress(*GZIP_ERRORS), open_file(path, "rb") as file:  # `read_lines` tells of a damaged file
        start = file.read(3)
        return next((name for mark, name in MARKS.items() if start.startswith(mark)), None)
    return None


def _first_undecodable_line(path: Path, encoding: str) -> int:
    """The decoder reads ahead, so its error has no line. Two ways of mending the text first differ on that line."""
    with (
        open_file(path, "rt", encoding=encoding, errors="replace") as marked,
        open_file(path, "rt", encoding=encoding, errors="ignore") as dropped,
        suppress(UnicodeError),
    ):
        return next((number for number, line in enumerate(marked, 1) if line != dropped.readline()), 1)
    return 1


def read_lines(path: Path, encoding: str = "utf-8-sig", newline: str | None = None) -> Iterator[str]:
    encoding = marked_encoding(path) or encoding if encoding == "utf-8-sig" else encoding
    name, number = encoding.removesuffix("-sig"), 0
    try:
        if name != "utf-8" and marked_encoding(path) == "utf-8-sig":
            raise ValueError(f"{path}, line 1: its byte-order mark says UTF-8, not {name}; leave out --encoding")
        # surrogatepass lets half an emoji through, as a cut-off post may end in one.
        with open_file(path, "rt", encoding=encoding, errors="surrogatepass", newline=newline) as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    cause = f"{path}, line {number}: it holds NUL bytes, so it is not {name} text"
                    raise ReadingError(cause, *OTHER_ENCODING)
                yield line
    except UnicodeError as error:
        cause = f"{path}, line {_first_undecodable_line(path, encoding)}: not {name} text"
        raise ReadingError(cause, *OTHER_ENCODING) from error
    except GZIP_ERRORS as error:
        raise ValueError(f"{path}, line {number + 1}: not a whole gzip file: {error}") from error


def _first_line(path: Path, encoding: str) -> str:
    return next(filter(None, map(str.strip, read_lines(path, encoding))), "")


@contextmanager
def _parsing(path: Path, first_line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise ValueError(f"{path}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise ValueError(f"{path}, line {first_line}: JSON that cannot be read: {error}") from error


def _parse(text: str, path: Path, first_line: int) -> Any:
    with _parsing(path, first_line):
        return json.loads(text.rstrip())


def _object(value: Any, path: Path, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{path}, {place}: expected a JSON object, got {type(value).__name__}")
    return value


def read_json(path: Path, encoding: str = "utf-8-sig") -> Any:
    return _parse("".join(read_lines(path, encoding)), path, 1)


def read_json_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Blank lines are skipped."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            yield number, _object(_parse(line, path, number), path, f"line {number}")


def _is_an_object(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return line.startswith("{") and isinstance(json.loads(line), dict)
    return False


def _json_values(path: Path, encoding: str) -> Iterator[Any]:
    """One value, or several in a row, as a program writes that prints each page of an API's answer."""
    text, decoder, at = "".join(read_lines(path, encoding)).rstrip(), json.JSONDecoder(), 0
    while (at := SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        with _parsing(path, 1):
            value, at = decoder.raw_decode(text, at)
        yield value


def read_json_records(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of an array, of JSON Lines, or on its own, after its place. People use .json for all three."""
    if _is_an_object(_first_line(path, encoding)):
        yield from ((f"line {number}", record) for number, record in read_json_lines(path, encoding))
        return
    items = (item for value in _json_values(path, encoding) for item in (value if isinstance(value, list) else [value]))
    for number, record in enumerate(items, 1):
        yield f"record {number}", _object(record, path, f"record {number}")
