"""Opens an image or a clip from whatever a caller has, as a viewer would show it."""

import ctypes
import io
import math
import re
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from PIL import Image, ImageOps

from .animations import Animation, callers_image, is_animation
from .clips import Clip
from .colours import backdrop_of, in_8_bits, to_rgb, white_of
from .downloads import PublicUrl, download
from .encoded_files import EncodedFile
from .videos import HEAD_BYTES, Video, demuxer_of

MAX_IMAGE_BYTES, CHUNK_BYTES = 50_000_000, 1 << 20
MAX_IMAGE_PIXELS = 80_000_000
PIXELS_DECODED_AT_ONCE = MAX_IMAGE_PIXELS  # by all threads together
MOST_PIXELS_KEPT = 16_000_000
PIXELS_PER_STRIP = 4_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
# For folders and upload forms. What a file is, is told by its content.
MEDIA_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".apng", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".heif"),
    *(".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".flv", ".wmv", ".ogv", ".mpg", ".mpeg", ".mts", ".ts"),
)
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
_HEIF_BRANDS = re.compile(rb".{4}ftyp(.{4}){0,12}(hei[cx]|m[is]f1)", re.DOTALL)


class ImageError(ValueError):
    """An image is missing, undecodable or past a limit."""


@dataclass
class Picture:
    """An upright RGB image, perhaps decoded at a fraction of `size`, the size that a viewer shows."""

    image: Image.Image
    size: tuple[int, int]
    clip: Clip | None = field(default=None, compare=False)  # that it is the first frame of, and stands for


class Measure(NamedTuple):
    size: tuple[int, int]  # as a viewer shows it, which is what boxes are measured in
    is_clip: bool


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


def is_url(source: object) -> bool:
    return isinstance(source, str) and source[:8].lower().startswith(("http://", "https://"))


def is_data_uri(source: object) -> bool:
    return isinstance(source, str) and source[:5].lower() == "data:"


def describe(source: Any) -> str:
    if isinstance(source, Picture) and source.clip:
        source = source.clip
    if isinstance(source, EncodedFile | Clip):
        return source.name
    if isinstance(source, dict):
        source = source.get("path") or source.get("bytes")
    if is_data_uri(source):
        return "given as a data URI"
    return (
        f"'{str(source)[:300]}'" if isinstance(source, str | Path | PublicUrl) else f"given as {type(source).__name__}"
    )


def _check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_IMAGE_BYTES:,} bytes")


def _content(source: Any) -> Any:
    """What can be read twice stays where it is. The rest is held in memory."""
    if isinstance(source, dict):
        source = source.get("bytes") or source.get("path")
    if isinstance(source, bytes | bytearray):
        return bytes(source)
    if isinstance(source, PublicUrl) or is_url(source):
        return download(source, _check_size)
    if is_data_uri(source):
        with urllib.request.urlopen(source) as reply:
            return _whole(reply)
    if isinstance(source, str | Path):
        with (path := Path(source).expanduser()).open("rb") as file:
            return path if path.is_file() else _whole(file)
    if not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise ValueError(
            "accepted: a path, bytes, a binary file, a PIL image, a datasets image cell, a data URI or an http(s) URL"
        )
    return source if hasattr(source, "seekable") and source.seekable() else _whole(source)


def _whole(file: Any) -> bytes:
    data = bytearray()
    while chunk := file.read(CHUNK_BYTES):
        data += chunk
        _check_size(len(data))
    return bytes(data)


def _encoded(source: Any) -> EncodedFile:
    return source if isinstance(source, EncodedFile) else EncodedFile(_content(source), describe(source))


def read_bytes(source: Any) -> bytes:
    """The encoded file behind a path, open file, URL, `PublicUrl`, data URI, bytes or datasets image cell."""
    file = _encoded(source)
    _check_size(size := file.size)
    return file.read(size)


def _reduction(size: tuple[int, int], min_side: int | None) -> int:
    """The whole factor that leaves twice `min_side` on the short side, or `MOST_PIXELS_KEPT` of a very long image."""
    by_area = min(math.isqrt(size[0] * size[1] // MOST_PIXELS_KEPT), *size)
    return max(1, min(size) // (2 * min_side), by_area) if min_side else 1


def _picture(image: Image.Image, size: tuple[int, int], orientation: object, min_side: int | None) -> Picture:
    """Converts and reduces a strip at a time, so that no second copy of a large image is ever held."""
    factor, white = _reduction(image.size, min_side), white_of(image)
    backdrop = backdrop_of(image, white) if image.has_transparency_data else None
    reduced = Image.new("RGB", (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * max(1, PIXELS_PER_STRIP // (image.width * factor))
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        reduced.paste(to_rgb(in_8_bits(strip, white), backdrop).reduce(factor), (0, top // factor))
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
    try:
        return image.getexif().get(_ORIENTATION)
    except Exception:  # damaged EXIF, which viewers ignore too
        return None


def _open_heic(data: bytes) -> Image.Image:
    try:  # also keeps transformers from demanding the plug-in when it loads a checkpoint's code
        from pillow_heif import HeifImageFile
    except ImportError:
        raise ValueError("it is a HEIC file; to read those, run: pip install pillow-heif") from None
    return HeifImageFile(io.BytesIO(data))


def open_image(data: bytes) -> Image.Image:
    """Reads the header alone."""
    Image.init()
    known = [name for name in FORMATS if name in Image.OPEN]  # Pillow has AVIF from 11.3
    try:
        return Image.open(io.BytesIO(data), formats=known)
    except Image.UnidentifiedImageError:
        if _HEIF_BRANDS.match(data):
            return _open_heic(data)
        raise ValueError(f"it is none of {', '.join(known)}, HEIC or a video") from None


def reason_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).strip() or type(error).__name__


def _load_file(data: bytes, min_side: int | None) -> Picture:
    image = open_image(data)
    _pixels_of(image)
    size, factor = image.size, _reduction(image.size, min_side)
    drafted = factor > 1 and image.draft("RGB", (size[0] // factor, size[1] // factor))  # only a JPEG can be
    with _budget.taking(_pixels_of(image)), closing(image):
        orientation = _decode(image)
        return _picture(image, size if drafted else image.size, orientation, min_side)


@contextmanager
def reading(source: Any) -> Iterator[None]:
    """Turns any failure into an ImageError that names the source."""
    try:
        yield
    except ImageError:
        raise
    except Exception as error:  # Pillow's plug-ins raise errors of any kind
        raise ImageError(f"cannot read the image {describe(source)}: {reason_of(error)}") from error


def _open_file(file: EncodedFile) -> Clip | EncodedFile:
    if demuxer := demuxer_of(file.read(HEAD_BYTES)):
        return Video(file, demuxer)
    data = read_bytes(file)
    with closing(open_image(data)) as image:
        _pixels_of(image)
        return Animation(partial(open_image, data), file.name) if is_animation(image) else EncodedFile(data, file.name)


def _animation_in(image: Image.Image) -> Clip | None:
    """A GIF or APNG is opened anew, since even asking a GIF for its frames undoes what its owner has drawn on it."""
    if image.format != "GIF" and not is_animation(image):
        return None
    file = getattr(image, "_fp", None)  # Pillow keeps the file of these two kinds nowhere else
    if not isinstance(file, io.IOBase) or file.closed:
        return None if image.format == "GIF" else Animation(image, describe(image))
    media = _open_file(EncodedFile(cast(BinaryIO, file), describe(image)))
    return media if isinstance(media, Clip) else None


def open_media(source: Any) -> Any:
    """A `Clip` if the content is a video or an animation, and else the still. A URL is not fetched again for either."""
    if isinstance(source, Picture | Clip):
        return getattr(source, "clip", None) or source
    with reading(source):
        if not isinstance(source, Image.Image):
            return _open_file(_encoded(source))
        with callers_image:
            return _animation_in(source) or source


def open_still(source: Any) -> Any:
    """For a caller whose result has no place for a time."""
    if isinstance(media := open_media(source), Clip):
        raise ImageError(
            f"the image {media.name} is a video or an animation, and this takes a still: give it to the pipeline,"
            " as ner(text, image=...), or pass one frame, as mner.frame_at(clip, seconds)"
        )
    return media


def _load_opened(image: Image.Image, min_side: int | None) -> Picture:
    with _budget.taking(_pixels_of(image)):
        with callers_image:
            orientation = _decode(image)
        return _picture(image, image.size, orientation, min_side)


def load_image(source: Any, min_side: int | None = None, time: float | None = None) -> Picture:
    """Given `min_side`, an image far larger than twice that is reduced. Any number of threads may call this.

    Of a clip it gives the frame at `time`, such as a sighting's, as a still. With no time it gives the first frame,
    which goes on standing for the whole clip (`Picture.clip`). A still is the same at any time.
    """
    if isinstance(source, Picture) and time is None:
        return source
    media = open_media(source)
    with reading(source):
        if isinstance(media, Clip):
            frame = _load_opened(media.image_at(time or 0), min_side)
            return replace(frame, clip=media if time is None else None)
        if isinstance(media, EncodedFile):
            return _load_file(read_bytes(media), min_side)
        return media if isinstance(media, Picture) else _load_opened(media, min_side)


def frame_at(image: Any, time: float | None) -> Image.Image:
    """The picture that a sighting's box lies in: upright, in RGB, and in the size that the box is measured in.

    Args:
        image: a video, an animation or a still, in any form that the pipeline takes.
        time: the sighting's `time`, in seconds.
    """
    return load_image(image, time=time or 0).image


def measure(source: Any) -> Measure:
    picture = load_image(source, min_side=1)
    return Measure(picture.size, picture.clip is not None)


def stored_size(data: bytes) -> tuple[int, int]:
    """Of a still or a clip's frames, before any turn, from the header alone."""
    demuxer = demuxer_of(data[:HEAD_BYTES])
    return Video(_encoded(data), demuxer).stored_size() if demuxer else open_image(data).size
