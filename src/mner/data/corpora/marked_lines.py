"""The package's own sheets: lines of text whose entities are marked in place, as `[span|label]`."""

import re
from collections.abc import Container
from pathlib import Path

from .builder import CorpusBuilder
from .rows import Row, text_row

MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]")


def marked_row(source: str, line: str, labels: Container[str]) -> Row:
    text, spans, at = "", [], 0
    for mark in MARK.finditer(line):
        if mark[2] not in labels:
            raise ValueError(f"{source}: the label {mark[2]!r} is not in its sheet's list")
        text += line[at : mark.start()]
        spans.append((len(text), len(text) + len(mark[1]), mark[2]))
        text, at = text + mark[1], mark.end()
    if re.search(r"[\[\]]", text := text + line[at:]):
        raise ValueError(f"{source}: a bracket is not part of a [span|label]")
    return text_row(source, text, spans)


class SheetsBuilder(CorpusBuilder):
    """Each split is a folder of sheets."""

    def split_files(self) -> dict[str, Path]:
        return {"train": self.folder / "train", "validation": self.folder / "dev"}

    def source_files(self) -> list[Path]:
        return sorted(self.folder.glob("*/*.txt"))
