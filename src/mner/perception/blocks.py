"""Groups a picture's written lines into blocks, each a text that a reader can read."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import regex

from ..processing.entities import Box
from .ocr import WrittenWord

OPEN_BLOCKS = 16  # a line continues one of the latest blocks, or none
MAX_GAP, MAX_SIZE_RATIO = 1.5, 1.7  # between two lines of a block: in line heights; of their letters' sizes
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}，。、！？：]{2}")


class Line(NamedTuple):
    words: list[WrittenWord]
    box: Box  # once the picture is turned so that it reads rightward
    letter: float  # the width of one

    @classmethod
    def of(cls, words: list[WrittenWord]) -> "Line":
        box = Box.around(*(word.upright_box for word in words))
        return cls(words, box, box.width / (sum(len(word.text) + 1 for word in words) - 1))

    def continues(self, upper: "Line") -> bool:
        """Ink is lower where a line has no tall letter, so the sizes are alike if the heights or the widths are."""
        own, other = self.box, upper.box
        ratios = (own.height / max(other.height, 1e-9), self.letter / max(upper.letter, 1e-9))
        height = max(own.height, other.height)
        return (
            self.words[0].turn == upper.words[0].turn
            and any(1 / MAX_SIZE_RATIO < ratio < MAX_SIZE_RATIO for ratio in ratios)
            and -height / 2 < own.ymin - other.ymax < MAX_GAP * height
            and min(own.xmax, other.xmax) - max(own.xmin, other.xmin) > min(own.width, other.width) / 2
        )


@dataclass(frozen=True)
class Block:
    text: str
    words: Sequence[WrittenWord]
    starts: Sequence[int]  # of the words in the text

    @classmethod
    def of(cls, lines: Sequence[Line]) -> "Block":
        """A line that had no room for the next word runs on. Any other ends with a line break."""
        width, text, starts, gap = max(line.box.width for line in lines), "", [], ""
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            for word in line.words:
                text += "" if gap == " " and _UNSPACED.fullmatch(text[-1:] + word.text[:1]) else gap
                starts.append(len(text))
                text, gap = text + word.text, " "
            if following and line.box.width + following.words[0].upright_box.width + 2 * line.letter < width:
                gap = "\n"
        return cls(text, [word for line in lines for word in line.words], starts)

    def words_in(self, start: int, end: int) -> list[WrittenWord]:
        """The words that a span of the text touches."""
        return list(self.words[max(bisect_right(self.starts, start) - 1, 0) : bisect_left(self.starts, end)])


def blocks_of(words: Sequence[WrittenWord]) -> list[Block]:
    """In reading order. Those without two letters are left out."""
    groups: list[list[Line]] = []
    for line in (Line.of(list(own)) for _, own in groupby(words, lambda word: word.line)):
        if group := next((own for own in reversed(groups[-OPEN_BLOCKS:]) if line.continues(own[-1])), None):
            group.append(line)
        else:
            groups.append([line])
    return [block for block in map(Block.of, groups) if sum(map(str.isalpha, block.text)) > 1]
