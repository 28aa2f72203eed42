"""What videos and animations share: a stream of timed frames, and its limits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing
from typing import NamedTuple

from PIL import Image

MAX_SECONDS = 30 * 60
MAX_FRAMES = 120 * MAX_SECONDS
MAX_FRAME_PIXELS = 16_000_000
Size = tuple[int, int]


class ClipFrame(NamedTuple):
    """It is on screen from `start` until `end`, in milliseconds."""

    start: int
    end: int
    size: Size  # as a player shows it
    image: Callable[[], Image.Image]  # upright, in that size, perhaps transparent
    sketch: Callable[[Size], Image.Image]  # in that small size, at little cost; grey, or transparent


Frames = Generator[ClipFrame, None, None]


class TooLong(ValueError):
    pass


class Clip(ABC):
    """Holds no open file: each reading opens its own."""

    name: str  # for messages
    max_pixels: int  # of all its frames together
    max_seconds = MAX_SECONDS  # a server lowers it
    slide_length = 1000  # a frame that stays for so many milliseconds is a picture of its own, and no step of a motion

    @abstractmethod
    def frames(self, near: int = 0) -> Frames:
        """In order, to the end. Some of those that end by `near` may be left out."""

    def check(self, size: Size, frames: int, seconds: float) -> None:
        """Called with what a header claims, and again as the frames come."""
        width, height = size
        if width * height > MAX_FRAME_PIXELS:
            raise ValueError(f"its frames have {width} x {height} pixels, and the limit is {MAX_FRAME_PIXELS:,}")
        if int(seconds) > (longest := min(self.max_seconds, MAX_SECONDS)):
            limit = f"{longest} seconds" if longest % 60 else f"{longest // 60} minutes"
            raise TooLong(f"it is longer than the limit of {limit}; cut it into parts")
        if frames > (most := min(MAX_FRAMES, self.max_pixels // max(width * height, 1))):
            raise ValueError(f"it has more than the limit of {most:,} frames of {width} x {height} pixels")

    def image_at(self, seconds: float) -> Image.Image:
        moment, end = round(seconds * 1000), 0
        if moment < 0:
            raise ValueError(f"it has no frame at {seconds:g} s")
        with closing(self.frames(moment)) as frames:
            for frame in frames:
                if (end := frame.end) > moment:
                    return frame.image()
        raise ValueError(f"it has no frame at {seconds:g} s, as it ends at {end / 1000:g} s")
