"""Reads the words that are written in a picture."""

import os
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from math import inf
from statistics import fmean
from typing import NamedTuple

import regex
import torch
from PIL import Image

from ..processing.entities import Box
from .ocr_ink import ink_boxes
from .ocr_lines import Strip, find_strips
from .ocr_networks import LINE_HEIGHT, MODELS_VARIABLE, STEP, Letter, Networks, load_networks

MIN_PIXELS_ACROSS, MIN_STEPS = 8, 4
HOPELESS_CONFIDENCE, MIN_CONFIDENCE, SURE_CONFIDENCE = 0.3, 0.5, 0.93
PLAIN_CONFIDENCE, PLAIN_LETTERS = 0.85, 3
CLOSER_CUT = 0.78
OWN_THREADS = ContextVar("OWN_THREADS", default=0)  # for one picture; 0 for as many as torch has
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")


class WrittenWord(NamedTuple):
    text: str
    confidence: float  # its line's
    line: int
    box: Box
    turn: int = 0  # quarter turns clockwise: 1 reads downward, 2 is upside down, 3 reads upward

    @property
    def upright_box(self) -> Box:
        """Its box once the picture is turned so that the word reads rightward."""
        return _turned_back(self.box, self.turn)


class _Line(NamedTuple):
    strip: Strip
    pixels: Image.Image
    letters: list[Letter]

    @property
    def confidence(self) -> float:
        return fmean([letter.confidence for letter in self.letters if letter.text.strip()] or [0])

    @property
    def is_plainly_text(self) -> bool:
        """Asked of an unlikely line, since patterns and digits read as something from either end."""
        return self.confidence >= PLAIN_CONFIDENCE and sum(one.text.isalpha() for one in self.letters) >= PLAIN_LETTERS


def _turned_back(box: Box, turn: int) -> Box:
    for _ in range(turn):
        box = Box(box.ymin, 1 - box.xmax, box.ymax, 1 - box.xmin)
    return box


def _cut(image: Image.Image, strip: Strip) -> Image.Image:
    steps = max(MIN_STEPS, round(LINE_HEIGHT * strip.length / strip.height / STEP))
    return strip.cut_from(image, (STEP * steps, LINE_HEIGHT))


def _read(networks: Networks, image: Image.Image, strip: Strip) -> _Line:
    pixels = _cut(image, strip)
    return _Line(strip, pixels, networks.letters(pixels))


def _read_clear(networks: Networks, image: Image.Image, strip: Strip) -> _Line:
    """A doubtful line is tried from its other end, if it runs up or down or looks upside down, and cut closer."""
    line = _read(networks, image, strip)
    if line.confidence >= SURE_CONFIDENCE or not strip.could_be_a_word:
        return line
    if strip.turn or networks.is_upside_down(line.pixels):
        other = _read(networks, image, strip.reversed())
        if other.confidence > line.confidence and (strip.turn or other.is_plainly_text):
            line = other
    if HOPELESS_CONFIDENCE < line.confidence < SURE_CONFIDENCE:
        closer = _read(networks, image, line.strip._replace(height=CLOSER_CUT * strip.height))
        return line._replace(letters=closer.letters) if closer.confidence > line.confidence else line
    return line


def _read_faint(networks: Networks, image: Image.Image, strip: Strip) -> _Line:
    reads_upward = strip.turn and networks.is_upside_down(_cut(image, strip))
    return _read(networks, image, strip.reversed() if reads_upward else strip)


def _legible_lines(networks: Networks, image: Image.Image) -> list[_Line]:
    clear, faint = find_strips(networks, image)
    lines = [line for strip in clear if (line := _read_clear(networks, image, strip)).confidence >= MIN_CONFIDENCE]
    for strip in faint:
        is_new = all(line.strip.box().share_inside(strip.box()) < 0.5 for line in lines)
        if is_new and (line := _read_faint(networks, image, strip)).is_plainly_text:
            lines.append(line)
    return lines


def _in_reading_order(lines: Sequence[_Line]) -> Iterator[_Line]:
    """Row by row, and each row from its start. Turned lines follow the upright ones, in their own order."""
    for turn in range(4):
        placed = [(_turned_back(line.strip.box(), turn), line) for line in lines if line.strip.turn == turn]
        rows: list[list[tuple[Box, _Line]]] = []
        row_middle = row_height = -inf
        for box, line in sorted(placed, key=lambda one: one[0].ymin + one[0].ymax):
            if (middle := (box.ymin + box.ymax) / 2) - row_middle >= min(line.strip.height, row_height) / 2:
                row_middle, row_height = middle, line.strip.height
                rows.append([])
            rows[-1].append((box, line))
        yield from (line for row in rows for _, line in sorted(row, key=lambda one: one[0].xmin))


def _words_of(line: _Line, number: int, size: tuple[int, int]) -> Iterator[WrittenWord]:
    """By the line's spaces; in a script without spaces, its characters."""
    places = [letter.across for letter in line.letters for _ in letter.text]
    words = list(_WORD.finditer("".join(letter.text for letter in line.letters)))
    parts = ink_boxes(line.pixels, [(places[word.start()], places[word.end() - 1]) for word in words])
    for word, part in zip(words, parts, strict=True):
        box = Box(*(min(max(side, 0.0), 1.0) for side in line.strip.box(part).scaled(1 / size[0], 1 / size[1])))
        yield WrittenWord(word[0], line.confidence, number, box, line.strip.turn)


def read_words(image: Image.Image) -> list[WrittenWord]:
    """In reading order. Without the OCR's libraries, it warns once and reads nothing."""
    networks = load_networks(os.environ.get(MODELS_VARIABLE), OWN_THREADS.get() or torch.get_num_threads())
    if networks is None or min(image.size) < MIN_PIXELS_ACROSS:
        return []
    legible = _in_reading_order(_legible_lines(networks, image))
    return [word for number, line in enumerate(legible) for word in _words_of(line, number, image.size)]
