"""Turns the records of a file into a row a post, whatever shape a platform's export gives them."""

import logging
from collections.abc import Iterator
from typing import Any

import ftfy
import regex

from ..processing.posts import is_empty_cell
from .post_files import PostFile
from .table_files import Records
from .tables.cells import ABSENT, Record, cell, find_column, listed_columns, nested_names, plain
from .text_files import MissingColumn

logger = logging.getLogger(__name__)
TEXT_HEADINGS = regex.compile(r"text|caption|content|body|message|tweet|post|title|headline|comment|description")
WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}|(?<!\S)[\p{P}]*\p{L}[\p{L}\p{M}\p{P}]*(?!\S)")
PROSE_WORDS, LOOKED_AT = 3, 500  # the fewest words of a sentence, within so many characters


def _inner(record: Record, column: str) -> tuple[str, str] | None:
    """The key that a nested column starts with, and the rest of its name."""
    paths = ((key, column[len(key) + 1 :]) for key in record if column.startswith(f"{key}."))
    return None if column in record else next((p for p in paths if cell(record[p[0]], p[1]) is not ABSENT), None)


def _passes_a_list(value: Any, column: str) -> bool:
    if isinstance(value, dict) and (inner := _inner(value, column)):
        return _passes_a_list(value[inner[0]], inner[1])
    return isinstance(value, list)


def _split(value: Any, column: str) -> Iterator[Record]:
    """A row for each item of the lists on the way: its fields under their dotted names, and the plain ones around."""
    if isinstance(value, list):
        yield from (row for item in value for row in _split(item, column))
    elif isinstance(value, dict) and _passes_a_list(value, column) and (inner := _inner(value, column)):
        around = {name: item for name, item in value.items() if not isinstance(item, list | dict)}
        for row in _split(value[inner[0]], inner[1]):
            yield around | {f"{inner[0]}.{name}": item for name, item in row.items()}
    else:
        yield value if isinstance(value, dict) else {}


def _with_cell(record: Record, column: str, value: Any) -> Record:
    if (inner := _inner(record, column)) and isinstance(record[inner[0]], dict):
        return record | {inner[0]: _with_cell(record[inner[0]], inner[1], value)}
    return record | {column: value}


def _joined(text: Any) -> Any:
    """Telegram writes a formatted text as its pieces: strings, and objects with a `text`."""
    if not isinstance(text, list) or not any(isinstance(piece, dict) for piece in text):
        return text
    pieces: list[Any] = [piece.get("text") if isinstance(piece, dict) else piece for piece in text]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else text


def _mended(text: str) -> str:
    """Meta's exports write each byte of UTF-8 as a character of its own."""
    try:
        return text.encode("latin-1").decode("utf-8")
    except UnicodeError:
        return text


def _is_empty(text: Any) -> bool:
    if isinstance(text, list):
        return all(map(_is_empty, text))
    return text is ABSENT or is_empty_cell(text)


def _may_be_text(column: str, value: Any) -> bool:
    """By its heading, or by having several words, and more words than numbers, as a name or a date has not."""
    if isinstance(value, list):
        return any(_may_be_text(column, item) for item in value)
    if not isinstance(value, str) or is_empty_cell(value):
        return False
    start, heading = value[:LOOKED_AT], regex.split(r"[\W_]+", plain(column).strip("_"))[-1].removesuffix("s")
    words, numbers = len(WORD.findall(start)), sum(token[0].isdigit() for token in start.split())
    return words >= max(PROSE_WORDS, numbers + 1) or bool(TEXT_HEADINGS.fullmatch(heading))


class PostRows:
    """Making one reads the whole file, so that a malformed one is refused before any work is done."""

    def __init__(self, file: PostFile) -> None:
        self.file, self.total, self.has_text, self.reshaped, self._garbled = file, 0, False, False, False
        _, declared, self._names = file.survey("." in "".join([*file.known, *file.image_columns]))
        # Where the first text column is in no record, another may be.
        found = [name for name in file.known if find_column(file.path, self._names, name)] or file.known[:1]
        self._sources = [file.column(name, self._names, file.flag) for name in found]
        self.text_column = self._sources[0] if found[0] == file.known[0] else file.known[0]
        columns: dict[str, None] = {}
        for _, row in self.records():
            self.total, text = self.total + 1, self.text_of(row)
            columns.update(dict.fromkeys(row))
            self.has_text |= not _is_empty(text)
            # A right text can pass for such bytes, as NESTLÉ® does, so ftfy must first see one that is surely wrong.
            self._garbled |= isinstance(text, str) and _mended(text) != text and ftfy.is_bad(text)
        self.columns = list(columns) or declared
        self.image_columns = self._sources if file.is_pictures_alone else self._image_columns()

    def text_of(self, row: Record) -> Any:
        return "" if self.file.is_pictures_alone else cell(row, self.text_column)

    def stray_text(self, row: Record) -> str | None:
        """A column that is not read, and may hold this post's text."""
        names = (name for name in nested_names(row) if name not in self.image_columns)
        return next((name for name in names if _may_be_text(name, cell(row, name))), None)

    def _image_columns(self) -> list[str]:
        file, beside_the_text = self.file, self.text_column.rpartition(".")[0] + ".image"
        if not file.image_columns:
            return [*filter(None, (find_column(file.path, self.columns, name) for name in (beside_the_text, "image")))]
        columns = [file.column(name, self._names, "--image_column") for name in file.image_columns]
        for column in columns if self.reshaped and self.total else ():
            if not any(f"{column}.".startswith(f"{own}.") for own in self.columns):
                raise ValueError(f"{file.path}: the images of {column!r} are not inside the posts of the text column")
        return columns

    def check_has_text(self) -> None:
        """Posts may be pictures alone, but not because their text stands in a column that was overlooked."""
        if self.has_text or not self.total:
            return
        lack = "no column is called 'text'"
        if not self.file.is_pictures_alone:
            lack = f"the column {self.text_column!r} is empty in every row"
        advice = f"it has {listed_columns(self._names)}. Name one with --text_column"
        if not self.image_columns:
            raise ValueError(f"{self.file.path}: {lack}; {advice}")
        for place, row in self.records():
            if stray := self.stray_text(row):
                cause = f"{self.file.path}: {lack}, and {stray!r} may hold the text ({place})"
                raise ValueError(f"{cause}; {advice}, or add --no_text to read only the pictures")
        logger.warning(f"{self.file.path}: {lack}, so only the pictures are read")

    def _source_of(self, record: Record) -> str:
        """The first text column that has a text in this record, or else the first that it has at all."""
        texts = {column: cell(record, column) for column in self._sources}
        return min(texts, key=lambda column: (_is_empty(texts[column]), texts[column] is ABSENT))

    def _with_text(self, row: Record, source: str) -> Record:
        """Offsets index the text that was tagged, so that is the text which the row holds."""
        text = _joined(stored := cell(row, source))
        text = _mended(text) if self._garbled and isinstance(text, str) else text
        if text is ABSENT or (source == self.text_column and (text is stored or text == stored)):
            return row
        return _with_cell(row, self.text_column, text)

    def records(self) -> Records:
        if self.file.is_pictures_alone:
            yield from self.file.records()
            return
        for place, record in self.file.records():
            source = self._source_of(record)
            for number, item in enumerate(_split(record, source), 1):
                row = self._with_text(item, source)
                self.reshaped |= row is not record
                yield place if item is record else f"{place}, post {number}", row


def text_or_pictures(file: PostFile) -> PostRows:
    """For a file whose text column nobody named: without one, its posts are their pictures."""
    try:
        return PostRows(file)
    except MissingColumn as no_text:
        try:
            return PostRows(file.as_pictures_alone())
        except MissingColumn:
            raise no_text from None
