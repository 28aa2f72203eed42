"""Which frames of a clip are worth a look. It compares small grey sketches of the screen, ten a second."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy
from PIL import Image

from .clips import Clip, ClipFrame

MAX_LOOKS = 1000
TICK = 100  # milliseconds between sketches
LONGEST_WAIT, SHORTEST_WAIT = 3000, 1000  # milliseconds between looks at a picture that keeps moving
GLIMPSE = 300  # milliseconds for which a picture must stay to count as one
TICKS_KEPT, TICKS_TO_APPEAR = 12, 4  # behind and ahead; for a caption to fade in
SKETCH_PIXELS = 320 * 180
STEADY, FAINT, CHANGED, SHARP = 8, 12, 32, 48  # differences in grey levels
NOISE_MARGIN = 4
SPECK, WORD = 4, 40  # pixels of a sketch
CUT, CUT_OVER_MOTION = 16, 2.5  # mean grey levels from one sketch to the next; times those of the steps after it
ALIKE = 0.5  # correlation


class Look(NamedTuple):
    """In milliseconds: the frame that starts at `start` stands for the clip until `end`."""

    start: int
    end: int


class _Tick(NamedTuple):
    moment: int
    start: int  # of the frame that is on screen
    end: int
    sketch: numpy.ndarray


def _grey(image: Image.Image) -> numpy.ndarray:
    if image.mode == "RGBA":  # on grey, which shows both white and black letters
        image = Image.alpha_composite(Image.new("RGBA", image.size, (128, 128, 128)), image)
    return numpy.asarray(image.convert("L"), numpy.int16)


def _ticks(frames: Iterable[ClipFrame]) -> Iterator[_Tick]:
    """The last frame always has one, as it stays on screen."""
    moment, size, frame = 0, None, None
    for frame in frames:
        if size is None:
            scale = min(1, math.sqrt(SKETCH_PIXELS / math.prod(frame.size)))
            size = (max(2, round(frame.size[0] * scale)), max(2, round(frame.size[1] * scale)))
        if moment < frame.end:
            sketch = _grey(frame.sketch(size))
            while moment < frame.end:
                yield _Tick(moment, frame.start, frame.end, sketch)
                moment += TICK
    if frame and size and frame.start > moment - TICK:
        yield _Tick(moment, frame.start, frame.end, _grey(frame.sketch(size)))


def _apart(sketch: numpy.ndarray, others: Iterable[numpy.ndarray]) -> numpy.ndarray:
    """For each pixel, its greatest distance from any of the others."""
    return numpy.maximum.reduce([abs(sketch - other) for other in [sketch, *others]])


def _steady_edges(sketch: numpy.ndarray, steady: numpy.ndarray) -> numpy.ndarray:
    """The pixels with a neighbour that is steady and far from them in grey."""
    sides = [(shift, axis) for shift in (-1, 1) for axis in (0, 1)]
    edges = [(abs(sketch - numpy.roll(sketch, *side)) > SHARP) & numpy.roll(steady, *side) for side in sides]
    return numpy.logical_or.reduce(edges)


def _likeness(one: numpy.ndarray, other: numpy.ndarray) -> float:
    """Their correlation, which a fade keeps and a new picture does not."""
    one, other = one - one.mean(), other - other.mean()
    return (one * other).sum() / max(math.sqrt((one**2).sum() * (other**2).sum()), 1)


def _is_cut(before: numpy.ndarray, now: _Tick, ahead: list[numpy.ndarray]) -> bool:
    """A leap with no such steps after it, or to a frame that is unlike the last and stays long enough to be seen."""
    leap, *steps = (abs(two - one).mean() for one, two in pairwise([before, now.sketch, *ahead]))
    if leap > max(CUT, CUT_OVER_MOTION * max(steps, default=0)):
        return True
    return leap > 0 and now.end - now.start >= GLIMPSE and _likeness(before, now.sketch) < ALIKE


class _Watcher:
    def __init__(self, first: _Tick, slide_length: int) -> None:
        self.slide_length, self.owes_a_look = slide_length, False
        self.looked = deque([first], maxlen=2)
        self.behind = deque([first.sketch], maxlen=TICKS_KEPT)
        self.same_until = first.moment  # the last moment at which the screen showed what was looked at

    def _ahead(self, now: _Tick, coming: Sequence[_Tick]) -> list[numpy.ndarray]:
        """What tells whether the picture stays. In a film of few frames a second, that takes the next frame."""
        if now.end - now.start >= self.slide_length:
            return []
        soon = now.moment + max(GLIMPSE, now.end - now.moment + TICK)
        return [tick.sketch for tick in coming if tick.moment < soon]

    def _has_settled(self, now: _Tick, coming: Sequence[_Tick], level: int) -> bool:
        """After a change however small, such as one word on a slide. A blinking cursor does not stay so long."""
        if len(coming) < TICKS_KEPT or (abs(now.sketch - self.behind[-1]) > level).sum() < SPECK:
            return False
        return _apart(now.sketch, (tick.sketch for tick in coming)).max() <= STEADY

    def _has_new_writing(self, now: _Tick, steady: numpy.ndarray) -> bool:
        """Sharp edges that came at once and stay. What a moving thing uncovers was there at the look before."""
        before = [self.behind[-min(TICKS_TO_APPEAR, len(self.behind))], *(look.sketch for look in self.looked)]
        arrived = steady & (numpy.minimum.reduce([abs(now.sketch - other) for other in before]) > SHARP)
        return arrived.sum() >= WORD and (arrived & _steady_edges(now.sketch, steady)).sum() >= WORD

    def _is_news(self, now: _Tick, coming: Sequence[_Tick], apart: numpy.ndarray, level: int) -> bool:
        ahead = self._ahead(now, coming)
        if now.moment - self.same_until >= LONGEST_WAIT or _is_cut(self.behind[-1], now, ahead):
            return True
        steady = _apart(now.sketch, ahead) <= STEADY
        if (~steady).sum() < SPECK:  # the whole picture is at rest
            arrived = numpy.minimum(apart, _apart(now.sketch, self.behind)) > SHARP
            if arrived.sum() >= WORD or self._has_settled(now, coming, level):
                return True
        self.owes_a_look = self.owes_a_look or self._has_new_writing(now, steady)
        return self.owes_a_look and now.moment - self.looked[-1].moment >= SHORTEST_WAIT

    def wants(self, now: _Tick, coming: Sequence[_Tick]) -> bool:
        apart = abs(now.sketch - self.looked[-1].sketch)
        # Compression's noise is everywhere, so on a clean screen a fainter change is a real one.
        level = min(max(FAINT, NOISE_MARGIN * int(numpy.percentile(apart, 99))), CHANGED)
        is_same = (apart > level).sum() < SPECK
        is_wanted = not is_same and self._is_news(now, coming, apart, level)
        if is_wanted:
            self.looked.append(now)
        if is_wanted or is_same:
            self.same_until, self.owes_a_look = now.moment, False
        self.behind.append(now.sketch)
        return is_wanted


def choose_frames(clip: Clip) -> list[Look]:
    """Reads the clip to its end, so that one that is broken or past a limit is refused before any model sees it."""
    with closing(clip.frames()) as frames:
        ticks = _ticks(frames)
        now = next(ticks)
        watcher, starts, coming = _Watcher(now, clip.slide_length), [now.start], deque(islice(ticks, TICKS_KEPT))
        while coming:
            coming.extend(islice(ticks, 1))
            if watcher.wants(now := coming.popleft(), coming):
                starts.append(now.start)
            if len(starts) > MAX_LOOKS:
                raise ValueError(
                    f"its first {now.moment // 1000} s have more than the limit of {MAX_LOOKS:,} frames to look at;"
                    " cut it into parts"
                )
    return [Look(*pair) for pair in pairwise(chain(starts, [now.end]))]
