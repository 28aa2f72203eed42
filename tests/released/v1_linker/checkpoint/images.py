"""Opens an image from whatever a caller has, as a viewer would show it."""

import ctypes
import io
import math
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from .downloads import download

MAX_IMAGE_BYTES = 50_000_000
MAX_IMAGE_PIXELS = 80_000_000
PIXELS_DECODED_AT_ONCE = MAX_IMAGE_PIXELS  # by all threads together
PIXELS_PER_STRIP = 4_000_000
URL_TIMEOUT_SECONDS = 15
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
_USUAL_WHITES = (1, 255, 65535, 2**31 - 1)


class ImageError(ValueError):
    """An image is missing, undecodable or past a limit."""


@dataclass
class Picture:
    """An upright RGB image, perhaps decoded at a fraction of `size`, the size that a viewer shows."""

    image: Image.Image
    size: tuple[int, int]


def _give_back_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, so each would go on holding its largest image."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class _PixelBudget:
    """Makes a thread wait until those that are decoding leave room for its image."""

    def __init__(self) -> None:
        self.in_use, self.changed = 0, threading.Condition()
        self.next_in_line = threading.Lock()  # so that small images cannot keep a large one waiting

    @contextmanager
    def taking(self, pixels: int) -> Iterator[None]:
        with self.next_in_line, self.changed:
            self.changed.wait_for(lambda: not self.in_use or self.in_use + pixels <= PIXELS_DECODED_AT_ONCE)
            self.in_use += pixels
        try:
            yield
        finally:
            if pixels > PIXELS_PER_STRIP:
                _give_back_memory()
            with self.changed:
                self.in_use -= pixels
                self.changed.notify_all()


_budget = _PixelBudget()
_callers_image = threading.Lock()  # Pillow cannot decode one lazily opened image in two threads


def is_url(source: object) -> bool:
    return isinstance(source, str) and source[:8].lower().startswith(("http://", "https://"))


def is_data_uri(source: object) -> bool:
    return isinstance(source, str) and source[:5].lower() == "data:"


def describe(source: Any) -> str:
    if isinstance(source, dict):
        source = source.get("path") or source.get("bytes")
    if is_data_uri(source):
        return "given as a data URI"
    return f"'{str(source)[:300]}'" if isinstance(source, str | Path) else f"given as {type(source).__name__}"


def read_bytes(source: Any) -> bytes:
    """The encoded file behind a path, URL, data URI, bytes or datasets image cell."""
    if isinstance(source, dict):
        source = source.get("bytes") or source.get("path")
    if isinstance(source, bytes | bytearray):
        data = bytes(source)
    elif is_url(source):
        data = download(source, MAX_IMAGE_BYTES, URL_TIMEOUT_SECONDS)
    elif is_data_uri(source):
        with urllib.request.urlopen(source) as reply:
            data = reply.read(MAX_IMAGE_BYTES + 1)
    elif isinstance(source, str | Path):
        with Path(source).expanduser().open("rb") as file:
            data = file.read(MAX_IMAGE_BYTES + 1)
    else:
        raise ValueError("accepted: a path, bytes, a PIL image, a datasets image cell, a data URI or an http(s) URL")
    if len(data) > MAX_IMAGE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")
    return data


def _white_of(image: Image.Image) -> float | None:
    """The value of white in grey of over 8 bits, which a plain conversion would clip. 32-bit files do not state it."""
    if image.mode not in ("I", "F"):
        return 65535 if image.mode.startswith("I;16") else None
    low, high = image.getextrema()
    if not 0 <= low <= high < math.inf:  # type: ignore[operator]
        raise ValueError(f"its 32-bit values run from {low} to {high}; save it with 8 or 16 bits a channel")
    return next((white for white in _USUAL_WHITES if white / 4 < high <= white), high or 1)  # type: ignore


def _to_rgb(image: Image.Image, white: float | None) -> Image.Image:
    if white is not None:
        wide = image if image.mode == "F" else image.convert("I").convert("F")
        image = wide.point(lambda value: value * (255 / white) + 0.5).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _reduction(size: tuple[int, int], min_side: int | None) -> int:
    """The whole factor that leaves at least the area of a square of twice `min_side`."""
    return max(1, min(math.isqrt(size[0] * size[1]) // (2 * min_side), *size)) if min_side else 1


def _picture(image: Image.Image, size: tuple[int, int], orientation: object, min_side: int | None) -> Picture:
    """Converts and reduces a strip at a time, so that no second copy of a large image is ever held."""
    factor, white = _reduction(image.size, min_side), _white_of(image)
    reduced = Image.new("RGB", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * max(1, PIXELS_PER_STRIP // (image.width * factor))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(_to_rgb(strip, white).reduce(factor), (0, top // factor))
    if orientation is not None:
        reduced.getexif()[_ORIENTATION] = orientation
        ImageOps.exif_transpose(reduced, in_place=True)
    return Picture(reduced, (size[1], size[0]) if orientation in _SIDEWAYS else size)


def _pixels_of(image: Image.Image) -> int:
    if not 0 < image.width * image.height <= MAX_IMAGE_PIXELS:
        raise ValueError(f"it has {image.width} x {image.height} pixels, and the limit is {MAX_IMAGE_PIXELS:,}")
    return image.width * image.height


def _decode(image: Image.Image) -> object:
    """Gives the turn that is still to be made. Pillow turns a TIFF itself while it loads."""
    image.load()
    return image.getexif().get(_ORIENTATION)


def _open(data: bytes) -> Image.Image:
    Image.init()
    known = [name for name in FORMATS if name in Image.OPEN]  # Pillow has AVIF from 11.3
    try:
        return Image.open(io.BytesIO(data), formats=known)
    except Image.UnidentifiedImageError:
        raise ValueError(f"it is none of {', '.join(known)}") from None


def _load_file(data: bytes, min_side: int | None) -> Picture:
    image = _open(data)
    _pixels_of(image)
    size, factor = image.size, _reduction(image.size, min_side)
    drafted = factor > 1 and image.draft("RGB", (size[0] // factor, size[1] // factor))  # only a JPEG can be
    with _budget.taking(_pixels_of(image)), closing(image):
        orientation = _decode(image)
        return _picture(image, size if drafted else image.size, orientation, min_side)


def load_image(source: Any, min_side: int | None = None) -> Picture:
    """Given `min_side`, an image far larger than twice that is reduced. Any number of threads may call this."""
    if isinstance(source, Picture):
        return source
    try:
        if not isinstance(source, Image.Image):
            return _load_file(read_bytes(source), min_side)
        with _budget.taking(_pixels_of(source)):
            with _callers_image:
                orientation = _decode(source)
            return _picture(source, source.size, orientation, min_side)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ImageError(f"cannot read the image {describe(source)}: {reason}") from error
