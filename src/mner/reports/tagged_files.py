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
from ..data.table_files import Records, TableFile
from ..data.tables.cells import Record, no_such_column
from ..hub.migrations import migrate_entity
from ..processing.entities import Box, Entity, Entry, Sighting
from ..processing.posts import is_empty_cell
from ..processing.type_words import listed_role

UNTYPED = ""  # the type of a name that the watch list of an earlier release found
LAYOUTS = ("entities", "entity_group")  # the column that tells a row a post from a row an entity
_PREFIXES = re.compile(f"^(?:{OURS})+")


@dataclass
class TaggedPost:
    place: str
    record: Record
    entities: list[Entity]  # with those of `spotted`, which have no start
    error: str | None  # why its text, or one of its pictures, was not read
    image_sizes: list[tuple[float, float] | None]
    namesakes: list[str] | None  # the ids that a name in it is spelled like, but is not; None if the row does not say


class _Row(NamedTuple):
    place: str
    record: Record
    ours: Record


def _ours(record: Record) -> Record:
    """Our columns by their plain names. They follow the input's own, and have a prefix if it has such a name too."""
    ours: Record = {}
    for column, value in record.items():
        if (name := _PREFIXES.sub("", column)) in LAYOUTS:
            ours = {"post": ours["post"]} if "post" in ours else {}
        ours[name] = value
    return ours


def _whole(value: Any) -> int | None:
    return None if is_empty_cell(value) else int(float(value))


def _seconds(value: Any) -> float | None:
    return None if is_empty_cell(value) else float(value)


def _items(cell: Any) -> Any:
    """A list, which a CSV file or a sheet holds as JSON."""
    return [] if is_empty_cell(cell) else json.loads(cell) if isinstance(cell, str) else cell


def _sighting(stored: Record, kind: str) -> Sighting:
    """The first release gave no cue, and placed every person by layout."""
    box = Box(*(float(stored["box"][corner]) for corner in Box._fields))
    cue = stored.get("box_cue") or ("person" if listed_role(kind) == "person" else "")
    times = _seconds(stored.get("time")), _seconds(stored.get("duration"))
    return Sighting(box, stored.get("box_score") or 1.0, cue, _whole(stored.get("image_index")) or 0, *times)


def _entity(word: Any, kind: Any, stored: Record) -> Entity:
    if not isinstance(word, str) or not isinstance(kind, str):
        raise TypeError(f"the name {word!r} or its type {kind!r} is not text")
    sightings = tuple(_sighting(one, kind) for one in _items(migrate_entity(stored)["sightings"]))
    entry = None if is_empty_cell(stored.get("id")) else Entry(str(stored["id"]), word)
    return Entity(kind, word, _whole(stored.get("start")), _whole(stored.get("end")), sightings=sightings, entry=entry)


def _listed(ours: Record) -> Iterator[tuple[Any, Any, Record]]:
    if is_empty_cell(ours["entities"]):
        raise ValueError("the cell is empty")
    yield from ((item["word"], item["entity_group"], item) for item in _items(ours["entities"]))
    yield from ((item["name"], item.get("entity_group") or UNTYPED, item) for item in _items(ours.get("spotted")))


def _exploded(ours: Record) -> Iterator[tuple[Any, Any, Record]]:
    if not is_empty_cell(word := ours["word"]):
        box = None if is_empty_cell(ours["xmin"]) else {corner: ours[corner] for corner in Box._fields}
        yield word, ours["entity_group"] or UNTYPED, ours | {"box": box}


def _size(stored: Any) -> tuple[float, float] | None:
    width, height = map(float, stored or (0, 0))
    return (width, height) if width > 0 and height > 0 else None


def _post(rows: list[_Row]) -> TaggedPost:
    place, record, ours = rows[0]
    found = [one for row in rows for one in (_listed if "entities" in ours else _exploded)(row.ours)]
    error = None if is_empty_cell(ours.get("error")) else str(ours["error"])
    is_unsaid = is_empty_cell(ours.get("namesakes")) and any("id" in stored for _, _, stored in found)
    namesakes = None if is_unsaid else list(map(str, _items(ours.get("namesakes"))))
    sizes = list(map(_size, _items(ours.get("image_sizes"))))
    return TaggedPost(place, record, [_entity(*one) for one in found], error, sizes, namesakes)


class TaggedFile:
    def __init__(self, path: Path) -> None:
        self.path, self.table = path, TableFile(path, LAYOUTS, quotes=True)

    def records(self) -> Records:
        for place, record in self.table.records():
            if self.table.format == "csv":
                record = {without_apostrophe(key): without_apostrophe(value) for key, value in record.items()}
            yield place, record

    def _rows(self) -> Iterator[_Row]:
        for place, record in self.records():
            if "entities" not in (ours := _ours(record)) and not ours.keys() >= {"post", "entity_group"}:
                cause = no_such_column(f"{self.path}, {place}", ["entities"], list(record))
                raise ValueError(f"{cause}. Give a file that `mner predict` wrote")
            yield _Row(place, record, ours)

    def _post(self, rows: list[_Row]) -> TaggedPost:
        try:
            return _post(rows)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise ValueError(f"{self.path}, {rows[0].place}: these are not mner's entities: {cause}") from error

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
            yield self._post(rows)
