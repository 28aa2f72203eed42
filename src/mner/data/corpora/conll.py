"""CoNLL columns: a word a line, its tag in the last column, a blank line between sentences."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..text_files import read_lines
from .builder import CorpusBuilder
from .rows import Row, word_row
from .tags import TAG, check_tag, tags_to_spans

IMAGE_LINE = "IMGID:"


def _word_and_tag(line: str, place: str) -> tuple[str, str]:
    fields = [
        field.strip(" ") for field in re.split(r"\t+" if "\t" in line.strip(" \t") else "[ \t]+", line.strip(" \t"))
    ]
    if len(fields) == 1 and line[0] in " \t" and TAG.fullmatch(fields[0]):
        return " ", fields[0]  # a space, in a corpus of one character a word
    if len(fields) == 1:
        raise ValueError(f"{place}: expected a word and its tag, got {line[:80]!r}")
    check_tag(fields[-1], place)
    return fields[0], fields[-1]


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's numbered lines. An IMGID line starts a sentence and stays with it."""
    block: list[tuple[int, str]] = []
    for number, line in enumerate(read_lines(path), 1):
        line = line.rstrip("\n")
        is_gap = not line.strip(" \t") or line.startswith("-DOCSTART-")
        awaits_words = len(block) == 1 and block[0][1].startswith(IMAGE_LINE)
        if block and (line.startswith(IMAGE_LINE) or (is_gap and not awaits_words)):
            yield block
            block = []
        if not is_gap:
            block.append((number, line))
    if block:
        yield block


def read_columns(path: Path, strict: bool = False) -> Iterator[tuple[str | None, Row]]:
    """Each sentence, with the name on its IMGID line if it has one."""
    for block in _blocks(path):
        source, name = f"{path.name}, line {block[0][0]}", None
        if block[0][1].startswith(IMAGE_LINE):
            name = block.pop(0)[1].removeprefix(IMAGE_LINE).strip()
        pairs = [_word_and_tag(line, f"{path}, line {number}") for number, line in block]
        yield name, word_row(source, [word for word, _ in pairs], tags_to_spans([tag for _, tag in pairs], strict))


class ConllBuilder(CorpusBuilder):
    def read(self, path: Path) -> Iterator[Row]:
        return (row for _, row in read_columns(path, self.config.strict_tags))
