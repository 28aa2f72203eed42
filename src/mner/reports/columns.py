"""A column of the user's own that the report reads, such as the posts' dates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..data.tables.cells import ABSENT, Record, cell
from ..processing.posts import is_empty_cell
from .tagged_files import TaggedFile

NO_VALUE = {"-", "–", "—", "n/a", "#n/a", "na", "nan", "nat", "none", "null"}


@dataclass
class Column:
    file: TaggedFile
    name: str

    def value(self, record: Record) -> Any:
        """None for an empty cell, and for what people and programs write in place of one."""
        value = cell(record, self.name)
        value = " ".join(value.split()) if isinstance(value, str) else value
        is_missing = value is ABSENT or is_empty_cell(value) or (isinstance(value, str) and value.lower() in NO_VALUE)
        return None if is_missing else value

    def values(self) -> Iterator[tuple[str, Any]]:
        values = ((place, self.value(record)) for place, record in self.file.records())
        return ((place, value) for place, value in values if value is not None)

    def fault(self, place: str, value: Any, cause: object) -> ValueError:
        return ValueError(f"{self.file.path}, {place}, column {self.name!r}: {str(value)[:60]!r} {cause}")

    @contextmanager
    def naming(self, place: str, value: Any) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.fault(place, value, error) from error
