"""Finds where a picture has lines of text, in time that grows with its area."""

from collections.abc import Iterator
from importlib import import_module
from itertools import product
from math import ceil, cos, radians, sin, sqrt
from typing import NamedTuple

import numpy
from PIL import Image

from ..processing.entities import WHOLE, Box
from .ocr_networks import Networks

STRIDE = 32  # of the detector
TILE, TILE_MARGIN = 1024, 64
MIN_AREA, MAX_ENLARGEMENT, FIRST_SHORT_SIDE = 110_000, 2, 640
SMALL_PRINT, MIN_SMALL_LINES = 13, 2  # the height of a strip, as the detector sees it
# The detector marks a line's core. It is sure of print, but often gives lettering in a scene only a faint mark.
MIN_CORE = 3
CLEAR, CLEAR_MEAN, GROWTH = 0.3, 0.5, 1.5
FAINT, FAINT_GROWTH = 0.001, 0.8
MIN_FAINT_AREA, MIN_FAINT_WEIGHT, MAX_FAINT = 36, 200, 4
LEVEL_SLOPE = 0.15  # a line that climbs less than this share of its height is level
MIN_SHARED_WIDTH = 0.6  # of two pieces of one column
WORD_RATIO = 1.5  # a word is at least this many times longer than high


class Strip(NamedTuple):
    """A turned rectangle around a line, in the picture's pixels."""

    x: float  # of its centre
    y: float
    length: float
    height: float
    angle: float  # of the reading direction, in degrees clockwise from rightward

    @property
    def turn(self) -> int:
        return round(self.angle / 90) % 4

    @property
    def could_be_a_word(self) -> bool:
        return self.length >= WORD_RATIO * self.height

    def reversed(self) -> "Strip":
        return self._replace(angle=self.angle + 180)

    def point(self, across: float, down: float) -> tuple[float, float]:
        """From fractions of the strip, as it is read."""
        along, below, angle = (across - 0.5) * self.length, (down - 0.5) * self.height, radians(self.angle)
        return self.x + along * cos(angle) - below * sin(angle), self.y + along * sin(angle) + below * cos(angle)

    def box(self, part: Box = WHOLE) -> Box:
        xs, ys = zip(*(self.point(*corner) for corner in product(part[::2], part[1::2])), strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    def cut_from(self, image: Image.Image, size: tuple[int, int]) -> Image.Image:
        """Large letters are cut at a multiple of `size` and then reduced, since a transform does not smooth."""
        factor = max(1, round(self.height / size[1]))
        corners = [value for corner in ((0, 0), (0, 1), (1, 1), (1, 0)) for value in self.point(*corner)]
        x, y = (min(max(round(place), 0), side - 1) for place, side in zip(corners[:2], image.size, strict=True))
        outside = image.getpixel((x, y))
        large = (size[0] * factor, size[1] * factor)
        resample = Image.Resampling.BICUBIC if factor == 1 else Image.Resampling.BILINEAR
        return image.transform(large, Image.Transform.QUAD, corners, resample, fillcolor=outside).reduce(factor)


class Strips(NamedTuple):
    clear: list[Strip]
    faint: list[Strip]  # most hold no text


def _spans(length: int) -> Iterator[tuple[slice, slice]]:
    """Along one side: what each tile sees, and the part of that which it answers for."""
    step = STRIDE * ceil(length / ceil(length / TILE) / STRIDE)
    for start in range(0, length, step):
        end = min(start + step, length)
        yield slice(max(start - TILE_MARGIN, 0), min(end + TILE_MARGIN, length)), slice(start, end)


def _text_map(networks: Networks, image: Image.Image) -> numpy.ndarray:
    """The tiles' maps are joined before lines are traced, so a tile's edge cuts no line."""
    chances = numpy.zeros(image.size[::-1], numpy.float32)
    for (rows, own_rows), (columns, own_columns) in product(_spans(image.height), _spans(image.width)):
        seen = networks.text_map(image.crop((columns.start, rows.start, columns.stop, rows.stop)))
        own = chances[own_rows, own_columns]
        own[:] = seen[own_rows.start - rows.start :, own_columns.start - columns.start :][: len(own), : own.shape[1]]
    return chances


def _patches(
    chances: numpy.ndarray, least: float, min_area: int, step: numpy.ndarray
) -> Iterator[tuple[Strip, numpy.ndarray]]:
    """Each connected patch above `least`, and the chances in it. `step` is the size of the map's pixels."""
    cv2 = import_module("cv2")  # absent where a checkpoint runs without the OCR
    _, numbers, sizes, _ = cv2.connectedComponentsWithStats((chances > least).view(numpy.uint8))
    for number, (left, top, across, down, area) in enumerate(sizes.tolist()):
        if number and min(across, down) >= MIN_CORE and area >= min_area:
            window = slice(top, top + down), slice(left, left + across)
            inside = numbers[window] == number
            points = (numpy.argwhere(inside)[:, ::-1] + numpy.array([left + 0.5, top + 0.5])) * step
            (x, y), (length, height), angle = cv2.minAreaRect(points.astype(numpy.float32))
            yield Strip(x, y, length + float(step[0]), height + float(step[0]), angle), chances[window][inside]


def _grown(core: Strip, share: float) -> Strip:
    """By `share` of its area over its perimeter on each side, and turned to read rightward or downward."""
    quarters, growth = round(core.angle / 90), share * core.length * core.height / (core.length + core.height)
    length, height, angle = core.length + growth, core.height + growth, core.angle - 90 * quarters
    if quarters % 2:
        length, height = height, length
    if height >= WORD_RATIO * length:
        length, height, angle = height, length, angle + 90
    is_level = abs(sin(radians(angle - 90 * round(angle / 90)))) * length < LEVEL_SLOPE * height
    return Strip(core.x, core.y, length, height, 90 * round(angle / 90) if is_level else angle)


def _is_piece_of(piece: Box, column: Box) -> bool:
    shared = min(piece.xmax, column.xmax) - max(piece.xmin, column.xmin)
    return piece.shared_area(column) > 0 and shared > MIN_SHARED_WIDTH * max(piece.width, column.width)


def _with_columns_joined(strips: list[Strip]) -> list[Strip]:
    """The detector breaks a line that runs up or down where a turned letter looks like an upright one, as N does."""
    boxes = {strip: strip.box() for strip in strips if strip.angle == 90 or not strip.could_be_a_word}
    lines = [strip for strip in strips if strip not in boxes]
    for strip in list(boxes):
        while strip in boxes and len(pieces := [own for own in boxes if _is_piece_of(boxes[own], boxes[strip])]) > 1:
            box = Box.around(*map(boxes.pop, pieces))
            strip = Strip(box.xmin + box.width / 2, box.ymin + box.height / 2, box.height, box.width, 90)
            boxes[strip] = box
    return [*lines, *boxes]


def _look(networks: Networks, image: Image.Image, scale: float) -> Strips:
    width, height = (STRIDE * max(1, round(side * scale / STRIDE)) for side in image.size)
    chances = _text_map(networks, image.resize((width, height), Image.Resampling.BICUBIC))
    step = numpy.array([image.width / width, image.height / height], numpy.float32)
    clear = [_grown(core, GROWTH) for core, own in _patches(chances, CLEAR, 0, step) if own.mean() >= CLEAR_MEAN]
    weights = {
        _grown(core, FAINT_GROWTH): numpy.log(own / FAINT).sum()
        for core, own in _patches(chances, FAINT, MIN_FAINT_AREA, step)
        if (own > 2 * CLEAR).sum() < MIN_FAINT_AREA
    }
    faint = [strip for strip in weights if weights[strip] >= MIN_FAINT_WEIGHT and strip.could_be_a_word]
    return Strips(_with_columns_joined(clear), sorted(faint, key=weights.__getitem__, reverse=True)[:MAX_FAINT])


def find_strips(networks: Networks, image: Image.Image) -> Strips:
    """A small picture is enlarged. A large one is reduced, and looked at again if that shows small print."""
    enlargement = min(max(sqrt(MIN_AREA / (image.width * image.height)), 1), MAX_ENLARGEMENT)
    scale = min(enlargement, FIRST_SHORT_SIDE / min(image.size))
    strips = _look(networks, image, scale)
    has_small_print = sum(strip.height * scale < SMALL_PRINT for strip in strips.clear) >= MIN_SMALL_LINES
    return _look(networks, image, 1) if scale < 0.8 and has_small_print else strips
