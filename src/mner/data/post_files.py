"""A table of posts, as `mner predict` reads it: its errors name the flags that settle them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .overwriting import content_hash
from .table_files import Records, TableFile
from .tables.cells import Record, cell, find_column, no_such_column, plain
from .tables.sheet_images import SheetImages
from .tables.sheets import SheetRows
from .text_files import MissingColumn, ReadingError


def file_version(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@dataclass
class PostFile(TableFile):
    known: Sequence[str] = ("text",)  # a post's text is in the first of these that has any
    image_columns: Sequence[str] = ()  # with none, `image` if there is such a column
    is_pictures_alone: bool = False  # no column is read as text, and `known` names those of the images

    @property
    def flag(self) -> str:
        """The one that names the `known` columns."""
        return "--image_column" if self.is_pictures_alone else "--text_column"

    def as_pictures_alone(self) -> "PostFile":
        return replace(self, known=self.image_columns or ["image"], is_pictures_alone=True)

    def version(self) -> object:
        """A quick sign of a change."""
        return file_version(self.path)

    def identity(self) -> str:
        return content_hash(self.path)

    def image_cell(self, record: Record, column: str) -> Any:
        return cell(record, column)

    def records(self) -> Records:
        try:
            yield from super().records()
        except ReadingError as error:
            advice = error.with_flags.replace("--text_column", self.flag)
            raise type(error)(f"{error.cause}; {advice}") from error

    def column(self, wanted: str, names: Sequence[str], flag: str) -> str:
        if (found := find_column(self.path, names, wanted)) is None and names:
            raise MissingColumn(f"{no_such_column(self.path, [wanted], names)}. Name one with {flag}")
        return found or wanted

    @cached_property
    def _sheet_images(self) -> SheetImages | None:
        row, names = next(super()._sheet_rows())
        wanted = set(map(plain, self.image_columns or ["image"]))
        columns = [at for at, name in enumerate(names, 1) if plain(str(name)) in wanted]
        return SheetImages(self.path, self._sheet_and_header[0], row, columns) if columns else None

    def _sheet_rows(self) -> SheetRows:
        rows = super()._sheet_rows()
        return self._sheet_images.added_to(rows) if self._sheet_images else rows
