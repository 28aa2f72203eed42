"""CoNLL columns: a word a line, its tag in the last column, a blank line between sentences."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..text_files import read_lines
from .builder import CorpusBuilder
from .rows import Row, word_row
from .tags import TAG, clean_tag, tags_to_spans

IMAGE_LINE = "IMGID:"


def _fields(line: str) -> list[str]:
    line = line.lstrip(" \t").rstrip()
    return [field.strip(" ") for field in re.split(r"\t+" if "\t" in line else " +", line)]


def _word_and_tag(line: str, place: str, numbered: bool) -> tuple[str, str]:
    fields = _fields(line)[numbered:]
    if len(fields) == 1 and line[0] in " \t" and TAG.fullmatch(fields[0]):
        return " ", clean_tag(fields[0], place)  # a space, in a corpus of one character a word
    if len(fields) == 1:
        raise ValueError(f"{place}: expected a word and its tag, got {line[:80]!r}")
    return fields[0], clean_tag(fields[-1], place)


def _is_numbered(path: Path) -> bool:
    """Whether every line has a number before its word and its tag."""
    lines = (line for block in _blocks(path) for _, line in block if not line.startswith(IMAGE_LINE))
    return all(len(fields) > 2 and fields[0].isdecimal() for fields in map(_fields, lines))


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's numbered lines. An IMGID line starts a sentence and stays with it."""
    block: list[tuple[int, str]] = []
    for number, line in enumerate(read_lines(path), 1):
        line = line.rstrip("\n")
        is_gap = not line.strip() or line.startswith("-DOCSTART-")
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
    numbered = _is_numbered(path)
    for block in _blocks(path):
        source, name = f"{path.name}, line {block[0][0]}", None
        if block[0][1].startswith(IMAGE_LINE):
            name = block.pop(0)[1].removeprefix(IMAGE_LINE).strip()
        pairs = [_word_and_tag(line, f"{path}, line {number}", numbered) for number, line in block]
        yield name, word_row(source, [word for word, _ in pairs], tags_to_spans([tag for _, tag in pairs], strict))


class ConllBuilder(CorpusBuilder):
    def read(self, path: Path) -> Iterator[Row]:
        return (row for _, row in read_columns(path, self.config.strict_tags))
