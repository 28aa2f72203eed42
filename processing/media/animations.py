"""The frames of an animated GIF, WebP, PNG or AVIF, through Pillow."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial

from PIL import Image, ImageOps

from .clips import Clip, ClipFrame, Frames, Size

ANIMATED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF")  # the further pictures of a JPEG, TIFF or HEIC are no frames
MAX_ANIMATION_PIXELS = 10_000_000_000
SHORTEST_DELAY, USUAL_DELAY = 11, 100  # browsers show a frame that asks for fewer milliseconds for the usual time
SLIDE_LENGTH, FEW_FRAMES = 300, 8  # an animation of so few is a row of slides, however fast it runs
callers_image = threading.Lock()  # Pillow cannot decode one lazily opened image in two threads


def is_animation(image: Image.Image) -> bool:
    return image.format in ANIMATED_FORMATS and getattr(image, "is_animated", False)


def _upright(image: Image.Image) -> Image.Image:
    try:
        return ImageOps.exif_transpose(image)
    except Exception:  # damaged EXIF, which viewers ignore too
        return image.copy()


def _sketch(image: Image.Image, size: Size) -> Image.Image:
    return image.convert("RGBA" if image.has_transparency_data else "L").resize(size, Image.Resampling.BOX)


class Animation(Clip):
    """`source` is a caller's image, which is left at the frame where it was, or what opens one of our own."""

    def __init__(self, source: Image.Image | Callable[[], Image.Image], name: str) -> None:
        self.source, self.name, self.max_pixels = source, name, MAX_ANIMATION_PIXELS

    def frames(self, near: int = 0) -> Frames:
        if not isinstance(self.source, Image.Image):
            with closing(self.source()) as image:
                yield from self._frames_of(image, threading.Lock())
            return
        place = self.source.tell()
        try:
            yield from self._frames_of(self.source, callers_image)
        finally:
            with callers_image:
                self.source.seek(place)

    def _frames_of(self, image: Image.Image, lock: threading.Lock) -> Frames:
        with lock:
            count = image.n_frames  # type: ignore[attr-defined]
            first = int(getattr(image, "default_image", None) or 0)  # an APNG's picture for viewers that play none
        self.check(image.size, count, 0)
        self.slide_length, start = 0 if count <= FEW_FRAMES else SLIDE_LENGTH, 0
        for number in range(first, count):
            with lock:
                image.seek(number)
                self.check(image.size, count, start / 1000)  # a GIF's frame may enlarge it
                image.load()
                shown, delay = _upright(image), round(image.info.get("duration") or 0)
            end = start + (delay if delay >= SHORTEST_DELAY else USUAL_DELAY)
            self.check(image.size, count, end / 1000)
            yield ClipFrame(start, end, shown.size, shown.copy, partial(_sketch, shown))
            start = end
