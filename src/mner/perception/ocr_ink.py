"""Fits boxes to the ink of a line's words. The recogniser tells only roughly where each letter is."""

from collections.abc import Sequence
from itertools import pairwise

import numpy
from PIL import Image

from ..processing.entities import Box

INK_SHARE = 0.3  # of a word's strongest contrast
CORE = (0.35, 0.65)  # the rows of a line that every letter crosses
USUAL_ROWS = (0.12, 0.88)  # taken where the background hides where the ink ends
MAX_GAP = 0.1  # between a letter and its dot or accent, in heights of the line


def _contrast(line: Image.Image) -> numpy.ndarray:
    """[H,W]: how far each pixel is from the colour along the line's edges."""
    pixels = numpy.asarray(line, numpy.int16)
    return numpy.abs(pixels - numpy.median(pixels[[0, 2, -3, -1]], axis=(0, 1))).max(axis=2)


def _gap(columns: numpy.ndarray, start: int, end: int) -> int:
    """The middle of the widest stretch of the emptiest columns."""
    between = columns[start : end + 1]
    is_empty = between <= between.min() + 0.15 * (columns.max() - between.min())
    starts, ends = numpy.flatnonzero(numpy.diff(is_empty, prepend=False, append=False)).reshape(-1, 2).T
    return start + int((starts + ends)[(ends - starts).argmax()]) // 2


def _reach(has_ink: numpy.ndarray, gap: int) -> int | None:
    """How far ink goes on from the first place, over small gaps. None if it never ends."""
    places = numpy.flatnonzero(numpy.append(True, has_ink))
    last = int(places[numpy.append(numpy.diff(places) > gap + 1, True).argmax()])
    if last < len(has_ink):
        return last
    return None if has_ink.all() else int(numpy.flatnonzero(has_ink[:-1] & ~has_ink[1:]).max(initial=-1)) + 1


def _fitted(contrast: numpy.ndarray, left: int, right: int) -> Box:
    height, width = contrast.shape
    upper, lower = (round(share * height) for share in CORE)
    own = contrast[:, left : max(right, left + 1)]
    ink = own > INK_SHARE * numpy.percentile(own[upper:lower], 98)
    rows, gap = ink.any(axis=1), round(MAX_GAP * height)
    above, below = _reach(rows[:upper][::-1], gap), _reach(rows[lower:], gap)
    top = round(USUAL_ROWS[0] * height) if above is None else upper - above
    bottom = round(USUAL_ROWS[1] * height) if below is None else lower + below
    if len(columns := numpy.flatnonzero(ink[top:bottom].any(axis=0))):
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
    return Box((left - 1) / width, (top - 1) / height, (right + 1) / width, (bottom + 1) / height)


def ink_boxes(line: Image.Image, words: Sequence[tuple[float, float]]) -> list[Box]:
    """In fractions of the line, as are `words`: the places where each word's first and last letters were read."""
    contrast = _contrast(line)
    columns = contrast[slice(*(round(share * line.height) for share in USUAL_ROWS))].max(axis=0)
    places = [[min(round(place * line.width), line.width - 1) for place in word] for word in words]
    cuts = [_gap(columns, before[1], after[0]) for before, after in pairwise(places)]
    ends = max(places[0][0] - line.height * 2 // 3, 0), min(places[-1][1] + line.height * 2 // 3, line.width)
    return [_fitted(contrast, left, right) for left, right in pairwise([ends[0], *cuts, ends[1]])]
