"""Lays out tagged posts as a table: a row a post, or a row an entity."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from ..processing.posts import Post
from .post_rows import PostRows
from .result_files import (
    OUTPUT_SUFFIXES,
    infer_schema,
    looks_like_a_formula,
    write_csv,
    write_json_lines,
    write_parquet,
)
from .result_sheets import check_fits_a_sheet, write_sheet
from .tables.cells import Record

logger = logging.getLogger(__name__)
OURS = "mner_"  # goes before a name of ours that the input has too
CORNERS = ("xmin", "ymin", "xmax", "ymax")
_TEXT, _WHOLE, _SCORE = pyarrow.string(), pyarrow.int32(), pyarrow.float64()
_SPAN = {"entity_group": _TEXT, "word": _TEXT, "start": _WHOLE, "end": _WHOLE, "score": _SCORE}
_CORNERS = dict.fromkeys(CORNERS, _WHOLE)
_ABOUT_THE_BOX = {"box_score": _SCORE, "box_cue": _TEXT, "image_index": _WHOLE}
_BOX = {"box": pyarrow.struct(_CORNERS)} | _ABOUT_THE_BOX
_SIGHTINGS = {"sightings": pyarrow.list_(pyarrow.struct(_BOX | {"time": _SCORE, "duration": _SCORE}))}
_ORIGIN = {"source": _TEXT, "id": _TEXT}
_NAME = {"name": _TEXT, "entity_group": _TEXT, "score": _SCORE}
ENTITIES = pyarrow.list_(pyarrow.struct(_SPAN | _BOX | _SIGHTINGS | _ORIGIN))
SPOTTED = pyarrow.list_(pyarrow.struct(_NAME | _BOX | _SIGHTINGS | _ORIGIN))
SIZES = pyarrow.list_(pyarrow.list_(_WHOLE))
EXPLODED = {"post": pyarrow.int64()} | _SPAN | _CORNERS | _ABOUT_THE_BOX | _SIGHTINGS | _ORIGIN


@dataclass
class TaggedRow:
    place: str
    record: Record
    post: Post
    entities: list[Record]
    spotted: list[Record]
    image_sizes: list[list[int] | None]
    error: str | None
    namesakes: list[str] = field(default_factory=list)  # ids that a name in it is spelled like, but is not

    @property
    def pictured(self) -> list[Record]:
        """The names that only its pictures hold, as entities."""
        unplaced = {"start": None, "end": None, "source": "picture"}
        return [seen | unplaced | {"word": seen["name"]} for seen in self.spotted if seen.get("source") != "text"]


class ResultTable:
    def __init__(self, posts: PostRows, suffix: str, explode: bool, watching: bool) -> None:
        self.posts, self.columns = posts, posts.columns
        self.suffix, self.explode = suffix, explode
        types = EXPLODED if explode else {"entities": ENTITIES}
        if watching or posts.image_columns:  # any row may lack a text, and then has its picture's names
            types = types | {"spotted": pyarrow.bool_() if explode else SPOTTED}
        types = types | ({"namesakes": pyarrow.list_(_TEXT)} if watching else {})
        types = types | ({"image_sizes": SIZES} if posts.image_columns else {}) | {"error": _TEXT}
        self.names = {name: self._free_name(name) for name in types}
        if suffix == ".xlsx":
            check_fits_a_sheet(posts.file.path, posts.records())
        if suffix == ".parquet":
            self.schema = self._own_schema()
            for name, kind in types.items():
                self.schema = self.schema.append(pyarrow.field(self.names[name], kind))

    @staticmethod
    def check_suffix(output: Path) -> None:
        if output.suffix.lower() not in OUTPUT_SUFFIXES:
            raise ValueError(f"{output}: unknown kind of output; accepted: {', '.join(OUTPUT_SUFFIXES)}")

    def _free_name(self, name: str) -> str:
        free = name
        while free in self.columns:
            free = OURS + free
        if free != name:
            logger.warning(f"The input has its own column {name!r}, so ours is called {free!r}")
        return free

    def _own_schema(self) -> pyarrow.Schema:
        file = self.posts.file
        if file.format == "parquet" and not self.posts.reshaped:
            return pyarrow.parquet.read_schema(file.path)
        return infer_schema(lambda: (record for _, record in self.posts.records()), self.columns, file.path)

    def _entities(self, row: TaggedRow) -> list[Record]:
        """In a CSV file offsets index the cell as it is written, with the apostrophe that keeps it from running."""
        if self.suffix == ".csv" and self.posts.text_column in row.record and looks_like_a_formula(row.post.text):
            return [
                one | {key: one[key] + 1 for key in ("start", "end") if one[key] is not None} for one in row.entities
            ]
        return row.entities

    def _results(self, number: int, row: TaggedRow) -> Iterator[dict[str, Any]]:
        if not self.explode:
            yield {"entities": self._entities(row), "spotted": row.spotted}
            return
        listed = {seen.get("id") for seen in row.spotted if seen.get("source") == "text"}
        items: list[Record] = [entity | {"spotted": entity.get("id") in listed} for entity in self._entities(row)]
        items += [entity | {"spotted": True} for entity in row.pictured]
        for item in items or [{}]:  # a post with nothing in it keeps a row
            yield item | (item.get("box") or {}) | {"post": number}

    def _records(self, rows: Iterable[TaggedRow]) -> Iterator[Record]:
        for number, row in enumerate(rows, 1):
            error = {} if row.error is None else {self.names["error"]: row.error}
            for found in self._results(number, row):
                result = found | {"namesakes": row.namesakes, "image_sizes": row.image_sizes}
                yield (
                    row.record
                    | {free: result.get(name) for name, free in self.names.items() if name != "error"}
                    | error
                )

    def write(self, path: Path, rows: Iterable[TaggedRow]) -> None:
        if self.suffix == ".parquet":
            write_parquet(path, self._records(rows), self.schema)
        elif self.suffix == ".csv":
            write_csv(path, self._records(rows), [*self.columns, *self.names.values()], self.posts.file.is_from_excel())
        elif self.suffix == ".xlsx":
            write_sheet(path, self._records(rows), [*self.columns, *self.names.values()])
        else:
            write_json_lines(path, self._records(rows))
