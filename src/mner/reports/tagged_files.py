"""Reads back what `mner predict` wrote: a row a post, or a row an entity."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..data.result_files import without_apostrophe
from ..data.result_tables import OURS
from ..data.table_files import TableFile
from ..data.tables.cells import Record, no_such_column
from ..hub.migrations import migrate_entity
from ..processing.entities import Box, Entity, Sighting
from ..processing.posts import is_empty_cell

UNTYPED = ""  # the type of a name that the watch list found
LAYOUTS = ("entities", "entity_group")  # the column that tells a row a post from a row an entity
_PREFIXES = re.compile(f"^(?:{OURS})+")


@dataclass
class TaggedPost:
    place: str
    record: Record
    entities: list[Entity]
    error: str | None  # why its text, or one of its pictures, was not read


class _Row(NamedTuple):
    place: str
    record: Record
    ours: Record


def _ours(record: Record) -> Record:
    """Our columns by their plain names. They follow the input's own, and have a prefix if it has such a name too."""
    ours: Record = {}
    for column, value in record.items():
        if (name := _PREFIXES.sub("", column)) in LAYOUTS:
            for earlier in (*LAYOUTS, "spotted", "error"):
                ours.pop(earlier, None)
        ours[name] = value
    return ours


def _whole(value: Any) -> int | None:
    return None if is_empty_cell(value) else int(float(value))


def _entity(word: Any, kind: Any, stored: Record) -> Entity:
    """With its best sighting only."""
    if not isinstance(word, str) or not isinstance(kind, str):
        raise TypeError(f"the name {word!r} or its type {kind!r} is not text")
    stored, sightings = migrate_entity(stored), []
    if box := stored.get("box"):
        corners = Box(*(float(box[corner]) for corner in Box._fields))
        sightings.append(
            Sighting(corners, stored.get("box_score", 1.0), stored["box_cue"], int(float(stored["image_index"])))
        )
    return Entity(kind, word, _whole(stored.get("start")), _whole(stored.get("end")), sightings=tuple(sightings))


def _listed(ours: Record) -> Iterator[Entity]:
    def items(cell: Any) -> Any:
        return json.loads(cell) if isinstance(cell, str) else cell

    yield from (_entity(item["word"], item["entity_group"], item) for item in items(ours["entities"]))
    yield from (_entity(item["name"], UNTYPED, item) for item in items(ours.get("spotted") or []))


def _exploded(ours: Record) -> Iterator[Entity]:
    if not is_empty_cell(word := ours["word"]):
        box = None if is_empty_cell(ours["xmin"]) else {corner: ours[corner] for corner in Box._fields}
        yield _entity(word, ours["entity_group"] or UNTYPED, ours | {"box": box})


class TaggedFile:
    def __init__(self, path: Path) -> None:
        self.path, self.table = path, TableFile(path, LAYOUTS, quotes=True)

    def _rows(self) -> Iterator[_Row]:
        for place, record in self.table.records():
            if self.table.format == "csv":
                record = {without_apostrophe(key): without_apostrophe(value) for key, value in record.items()}
            if "entities" not in (ours := _ours(record)) and not ours.keys() >= {"post", "entity_group"}:
                cause = no_such_column(f"{self.path}, {place}", ["entities"], list(record))
                raise ValueError(f"{cause}. Give a file that `mner predict` wrote")
            yield _Row(place, record, ours)

    def _entities(self, row: _Row) -> list[Entity]:
        try:
            return list(_listed(row.ours) if "entities" in row.ours else _exploded(row.ours))
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{self.path}, {row.place}: these are not mner's entities: {cause}") from error

    def _next_number(self, row: _Row, last: int) -> int:
        """Rows that were sorted would count a post several times. In joined files the numbers start again at 1."""
        number = str(row.ours["post"]).removesuffix(".0")
        if not number.isdecimal() or 1 < int(number) < last:
            raise ValueError(f"{self.path}, {row.place}: post {number!r} follows post {last}; sort the rows by 'post'")
        return int(number)

    def posts(self) -> Iterator[TaggedPost]:
        last = 0
        for _, group in groupby(self._rows(), lambda row: row.place if "entities" in row.ours else row.ours["post"]):
            first, *_ = rows = list(group)
            if "entities" not in first.ours:
                last = self._next_number(first, last)
            error = None if is_empty_cell(first.ours.get("error")) else str(first.ours["error"])
            yield TaggedPost(first.place, first.record, [one for row in rows for one in self._entities(row)], error)
