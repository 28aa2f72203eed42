"""A picture's words as one string of letters, in which a name may run over spaces and line breaks."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from ..perception.ocr import WrittenWord
from ..processing.entities import Box
from ..processing.names import name_key

OPEN_FLOWS = 32  # a line continues one of the latest flows, or none
MAX_GAP_DOWN, MAX_GAP_ACROSS = 1.75, 2.0  # in heights of the ink; in widths of a letter
END = "\n"  # of a flow
_NOT_LETTER = regex.compile(r"[^\p{L}\p{N}]")
_LOOKALIKES = str.maketrans("01l", "oii")


def key_of(text: str) -> str:
    """A name's key, less what OCR reads badly: signs, and the difference between letters that look alike."""
    return _NOT_LETTER.sub("", name_key(text)).translate(_LOOKALIKES)


def around(words: Sequence[WrittenWord]) -> Box:
    return Box.around(*(word.box for word in words))


def _upright(words: Sequence[WrittenWord]) -> Box:
    return Box.around(*(word.upright_box for word in words))


def _is_beside(word: WrittenWord, following: WrittenWord) -> bool:
    left, right = word.upright_box, following.upright_box
    shared = min(left.ymax, right.ymax) - max(left.ymin, right.ymin)
    gap = (right.xmin - left.xmax) * len(word.text) / max(left.width, 1e-9)
    return word.turn == following.turn and shared > max(left.height, right.height) / 2 and -1 < gap < MAX_GAP_ACROSS


def _is_below(upper: Box, lower: Box) -> bool:
    height = max(upper.height, lower.height)
    is_lower = lower.ymin + lower.ymax > upper.ymin + upper.ymax + height / 2
    is_near = lower.ymin - upper.ymax < MAX_GAP_DOWN * height
    return is_lower and is_near and lower.xmin < upper.xmax and upper.xmin < lower.xmax


def _flows(lines: Sequence[list[WrittenWord]]) -> list[list[list[WrittenWord]]]:
    """Rows that follow one another down the picture. A row is a line, or lines that nearly touch."""
    rows: list[list[WrittenWord]] = []
    for line in lines:
        if not rows or not _is_beside(rows[-1][-1], line[0]):
            rows.append([])
        rows[-1] += line
    flows: list[list[list[WrittenWord]]] = []
    ends: list[tuple[Box, list[list[WrittenWord]]]] = []
    for row, box in zip(rows, map(_upright, rows), strict=True):
        above = (end for end in reversed(ends) if end[1][0][0].turn == row[0].turn and _is_below(end[0], box))
        if (end := next(above, None)) is None:
            flows.append([])
        flow = end[1] if end else flows[-1]
        flow.append(row)
        ends = [*(other for other in ends[-OPEN_FLOWS:] if other is not end), (box, flow)]
    return flows


def _part_of(word: WrittenWord, first: int, last: int) -> Box:
    """Letters differ in width, so a cut inside the word leaves half a letter to spare."""
    box, count = word.box, len(word.text)
    start = (first - 0.5) / count if any(map(str.isalnum, word.text[:first])) else 0
    end = (last + 1.5) / count if any(map(str.isalnum, word.text[last + 1 :])) else 1
    start, end = (1 - end, 1 - start) if word.turn >= 2 else (start, end)
    if word.turn % 2:
        return box._replace(ymin=box.ymin + start * box.height, ymax=box.ymin + end * box.height)
    return box._replace(xmin=box.xmin + start * box.width, xmax=box.xmin + end * box.width)


class Letters:
    """A stretch of `text` is a `range`."""

    def __init__(self, lines: Sequence[list[WrittenWord]]) -> None:
        self.words: list[WrittenWord] = []  # those that have letters
        self.spans: list[range] = []  # of each
        self.rows: list[list[WrittenWord]] = []  # that each is in
        self.places: list[tuple[int, int]] = []  # for each letter: its word's number, and its place in that word
        keys = []
        for flow in _flows(lines):
            for row in flow:
                for word in row:
                    keys.append(self._add(word, row))
            keys.append(END)
            self.places.append((-1, 0))
        self.text = "".join(keys)

    def _add(self, word: WrittenWord, row: list[WrittenWord]) -> str:
        start, keys = len(self.places), [key_of(character) for character in word.text]
        self.places += [(len(self.words), at) for at, key in enumerate(keys) for _ in key]
        if any(keys):
            self.words.append(word)
            self.spans.append(range(start, len(self.places)))
            self.rows.append(row)
        return "".join(keys)

    def key(self, stretch: range) -> str:
        return self.text[stretch.start : stretch.stop]

    def numbers(self, stretch: range) -> range:
        """Of the words that it touches."""
        return range(self.places[stretch[0]][0], self.places[stretch[-1]][0] + 1)

    def words_in(self, stretch: range) -> list[WrittenWord]:
        return [self.words[number] for number in self.numbers(stretch)]

    def are_adjacent(self, number: int, following: int) -> bool:
        return number >= 0 and following < len(self.words) and self.spans[number].stop == self.spans[following].start

    def runs_from(self, number: int, most_letters: int) -> Iterator[range]:
        """The stretches of whole words that start with this word."""
        start = self.spans[number].start
        while self.spans[number].stop - start <= most_letters:
            yield range(start, self.spans[number].stop)
            if not self.are_adjacent(number, number := number + 1):
                break

    def boxes(self, stretch: range) -> tuple[Box, ...]:
        """One for each row, or one for all where they are stacked with no other word between."""
        numbers, by_row = self.numbers(stretch), []
        for _, own in groupby(numbers, lambda number: id(self.rows[number])):
            by_row.append(Box.around(*(self._box(number, stretch) for number in own)))
        whole, inside = Box.around(*by_row), self.words_in(stretch)
        others = (word for number in numbers for word in self.rows[number] if word not in inside)
        is_stacked = sum(box.area for box in by_row) > whole.area / 2 and all(
            word.box.share_inside(whole) < 0.2 for word in others
        )
        return (whole,) if len(by_row) > 1 and is_stacked else tuple(by_row)

    def _box(self, number: int, stretch: range) -> Box:
        span = self.spans[number]
        first, last = max(span[0], stretch[0]), min(span[-1], stretch[-1])
        return _part_of(self.words[number], self.places[first][1], self.places[last][1])
