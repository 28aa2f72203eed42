"""CoNLL columns: a word a line, perhaps after ids, its tag in the last column, a blank line between sentences."""

import re
from collections.abc import Iterator
from itertools import compress, groupby, pairwise
from pathlib import Path

from ..text_files import read_lines
from .builder import CorpusBuilder
from .rows import Row, word_row
from .tags import TAG, clean_tag, tags_to_spans

IMAGE_LINE = "IMGID:"
Block = list[tuple[int, str]]  # lines, each after its number


def _fields(line: str) -> list[str]:
    line = line.lstrip(" \t").rstrip()
    return [field.strip(" ") for field in re.split(r"\t+" if "\t" in line else " +", line)]


def _word_and_tag(line: str, place: str, id_columns: int) -> tuple[str, str]:
    fields = _fields(line)[id_columns:]
    if len(fields) == 1 and line[0] in " \t" and TAG.fullmatch(fields[0]):
        return " ", clean_tag(fields[0], place)  # a space, in a corpus of one character a word
    if len(fields) == 1:
        raise ValueError(f"{place}: expected a word and its tag, got {line[:80]!r}")
    return fields[0], clean_tag(fields[-1], place)


def _id_columns(path: Path) -> list[bool]:
    """For each column before the words, whether it names the sentence, as "s1" does, or counts its words."""
    blocks = [[_fields(line) for _, line in block if not line.startswith(IMAGE_LINE)] for block in _blocks(path)]
    rows, columns = [fields for block in blocks for fields in block], []
    for at in range(min(map(len, rows), default=0) - 2):
        repeats = [one[at] == other[at] for block in blocks for one, other in pairwise(block)]
        if not (repeats and all(repeats)) and not all(re.search(r"\d", fields[at]) for fields in rows):
            break
        columns.append(2 * sum(repeats) >= len(repeats) > 0)
    return columns


def _blocks(path: Path) -> Iterator[Block]:
    """Each sentence's numbered lines. An IMGID line starts a sentence and stays with it."""
    block: Block = []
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


def _sentences(block: Block, ids: list[bool]) -> list[Block]:
    """With sentence ids, a file needs no blank lines."""
    return [list(lines) for _, lines in groupby(block, lambda line: list(compress(_fields(line[1]), ids)))] or [[]]


def read_columns(path: Path, strict: bool = False) -> Iterator[tuple[str | None, Row]]:
    """Each sentence, with the name on its IMGID line if it has one."""
    ids = _id_columns(path)
    for block in _blocks(path):
        first, name = block[0][0], None
        if block[0][1].startswith(IMAGE_LINE):
            name = block.pop(0)[1].removeprefix(IMAGE_LINE).strip()
        for at, lines in enumerate(_sentences(block, ids)):
            source = f"{path.name}, line {lines[0][0] if at else first}"
            pairs = [_word_and_tag(line, f"{path}, line {number}", len(ids)) for number, line in lines]
            yield name, word_row(source, [word for word, _ in pairs], tags_to_spans([tag for _, tag in pairs], strict))


class ConllBuilder(CorpusBuilder):
    def read(self, path: Path) -> Iterator[Row]:
        return (row for _, row in read_columns(path, self.config.strict_tags))
