"""A table of posts, as `mner predict` reads it: its errors name the flags that settle them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .table_files import Records, TableFile
from .tables.cells import find_column, no_such_column, plain
from .tables.sheet_images import SheetImages
from .tables.sheets import SheetRows
from .text_files import ReadingError


@dataclass
class PostFile(TableFile):
    known: Sequence[str] = ("text",)  # a post's text is in the first of these that has any
    image_columns: Sequence[str] = ()  # with none, `image` if there is such a column

    def records(self) -> Records:
        try:
            yield from super().records()
        except ReadingError as error:
            raise ValueError(f"{error.cause}; {error.with_flags}") from error

    def column(self, wanted: str, names: Sequence[str], flag: str) -> str:
        if (found := find_column(self.path, names, wanted)) is None and names:
            raise ValueError(f"{no_such_column(self.path, [wanted], names)}. Name one with {flag}")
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
