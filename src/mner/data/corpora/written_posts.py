"""The headlines and tweets in written/. They are model-written and model-labelled, by the conventions of `posts`."""

from collections.abc import Iterator
from pathlib import Path

from ..text_files import read_lines
from .marked_lines import SheetsBuilder, marked_row
from .rows import Row

FOLDER = Path(__file__).parent / "written"
TYPES = ("PER", "LOC", "ORG", "MISC")


class WrittenPostsBuilder(SheetsBuilder):
    def read(self, path: Path) -> Iterator[Row]:
        for sheet in sorted(path.glob("*.txt")):
            for number, line in enumerate(read_lines(sheet), 1):
                if line.strip():
                    yield marked_row(f"{sheet.name}, line {number}", line.strip(), TYPES)
