"""A table of posts, as `mner predict` reads it: its errors name the flags that settle them."""

from collections.abc import Sequence
from pathlib import Path

from .table_files import Records, TableFile
from .tables.cells import find_column, no_such_column
from .text_files import ReadingError


class PostFile(TableFile):
    def __init__(
        self,
        path: Path,
        text_column: str = "text",
        encoding: str = "utf-8",
        header_line: int | None = None,
        quotes: bool | None = None,
        sheet: str | None = None,
    ) -> None:
        super().__init__(path, [text_column], encoding, header_line, quotes, sheet)

    @property
    def text_column(self) -> str:
        return self.known[0]

    @text_column.setter
    def text_column(self, name: str) -> None:
        self.known = [name]

    def records(self) -> Records:
        try:
            yield from super().records()
        except ReadingError as error:
            raise ValueError(f"{error.cause}; {error.with_flags}") from error

    def column(self, wanted: str, names: Sequence[str], flag: str) -> str:
        if (found := find_column(self.path, names, wanted)) is None and names:
            raise ValueError(f"{no_such_column(self.path, [wanted], names)}. Name one with {flag}")
        return found or wanted
