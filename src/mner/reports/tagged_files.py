"""Reads back what `mner predict` wrote: a row a post, or a row an entity."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from ..data.post_files import PostFile
from ..data.result_files import without_apostrophe
from ..data.result_tables import CORNERS, OURS
from ..data.tables.cells import Record
from ..data.tables.delimited import DELIMITERS, delimited_rows
from ..processing.posts import is_empty_cell


@dataclass
class Mention:
    word: str
    type: str | None  # None for a name that the watch list found in the image
    start: int | None
    box: tuple[float, ...] | None
    image_index: int


@dataclass
class TaggedPost:
    place: str
    record: Record
    mentions: list[Mention]


def _ours(record: Record, name: str) -> Any:
    """Our column, which has the prefix once more than any of the input's own."""
    while OURS + name in record:
        name = OURS + name
    return record.get(name)


def _whole(value: Any) -> int | None:
    return None if is_empty_cell(value) else int(float(value))


def _mention(word: Any, kind: Any, start: Any, corners: Sequence[Any], image_index: Any) -> Mention:
    if not isinstance(word, str) or not isinstance(kind, str | None):
        raise TypeError(f"the name {word!r} or its type {kind!r} is not text")
    box = None if any(map(is_empty_cell, corners)) else tuple(map(float, corners))
    return Mention(word, kind, _whole(start), box, _whole(image_index) or 0)


def _listed(record: Record) -> Iterator[Mention]:
    for column, word in (("entities", "word"), ("spotted", "name")):
        items = _ours(record, column)
        if column == "spotted" and not (isinstance(items, list) or str(items).startswith("[{")):
            return  # the job had no watch list, and any such column is the input's own
        for item in json.loads(items) if isinstance(items, str) else items:
            corners = [(item.get("box") or {}).get(corner) for corner in CORNERS]
            kind = item["entity_group"] if column == "entities" else None
            yield _mention(item[word], kind, item.get("start"), corners, item.get("image_index"))


def _exploded(record: Record) -> Iterator[Mention]:
    if not is_empty_cell(word := _ours(record, "word")):
        corners, kind = [_ours(record, corner) for corner in CORNERS], _ours(record, "entity_group") or None
        yield _mention(word, kind, _ours(record, "start"), corners, _ours(record, "image_index"))


class TaggedFile:
    def __init__(self, path: Path) -> None:
        self.source = PostFile(path, "entities", quotes=True)
        if self.source.format == "csv":  # the text column may have any name, so the header is known by ours
            rows = (
                next(delimited_rows(path, self.source.encoding, mark, True, False), (1, [""])) for mark in DELIMITERS
            )
            self.source.header_line, header = max(rows, key=lambda row: len(row[1]))
            self.source.text_column = header[-1]

    def _records(self) -> Iterator[tuple[str, Record]]:
        for place, record in self.source.records():
            if self.source.format == "csv":
                record = {without_apostrophe(key): without_apostrophe(value) for key, value in record.items()}
            if "entities" not in record and not record.keys() >= {"post", "entity_group", "word"}:
                found = ", ".join(repr(column[:40]) for column in list(record)[:30])
                raise ValueError(
                    f"{self.source.path}, {place} has no column 'entities'; it has {found or 'none'}. "
                    "Give a file that `mner predict` wrote"
                )
            yield place, record

    def posts(self) -> Iterator[TaggedPost]:
        def post_of(row: tuple[str, Record]) -> object:
            return (_ours(row[1], "post"),) if row[1].keys() >= {"post", "entity_group", "word", "xmin"} else row[0]

        for key, group in groupby(self._records(), post_of):
            rows, mentions = list(group), list[Mention]()
            for place, record in rows:
                try:
                    mentions += _exploded(record) if isinstance(key, tuple) else _listed(record)
                except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                    cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
                    raise ValueError(f"{self.source.path}, {place}: these are not mner's entities: {cause}") from error
            yield TaggedPost(*rows[0], mentions)
