"""Opens an image from whatever a caller has, as a viewer would show it."""

import io
import time
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

MAX_IMAGE_BYTES = 50_000_000
MAX_IMAGE_PIXELS = 80_000_000
URL_TIMEOUT_SECONDS = 15
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)


class ImageError(ValueError):
    """An image is missing, undecodable or past a limit."""


@dataclass
class Picture:
    """An upright RGB image, perhaps decoded at a fraction of `size`, the size that a viewer shows."""

    image: Image.Image
    size: tuple[int, int]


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


def _download(url: str) -> bytes:
    deadline, data = time.monotonic() + URL_TIMEOUT_SECONDS, bytearray()
    with urllib.request.urlopen(url, timeout=URL_TIMEOUT_SECONDS) as reply:
        while len(data) <= MAX_IMAGE_BYTES and (chunk := reply.read1(1 << 16)):
            data += chunk
            if time.monotonic() > deadline:
                raise TimeoutError(f"the download took over {URL_TIMEOUT_SECONDS} seconds")
    return bytes(data)


def read_bytes(source: Any) -> bytes:
    """The encoded file behind a path, URL, data URI, bytes or datasets image cell."""
    if isinstance(source, dict):
        source = source.get("bytes") or source.get("path")
    if isinstance(source, bytes | bytearray):
        data = bytes(source)
    elif is_url(source):
        data = _download(source)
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


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # a plain conversion would clip 16-bit grey to white
        image = image.convert("I").point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def load_image(source: Any, min_side: int | None = None) -> Picture:
    """Given `min_side`, a JPEG far larger than that is decoded at a reduced size, which is several times quicker."""
    if isinstance(source, Picture):
        return source
    try:
        opened_here = not isinstance(source, Image.Image)
        image = Image.open(io.BytesIO(read_bytes(source)), formats=FORMATS) if opened_here else source
        width, height = image.size
        if not 0 < width * height <= MAX_IMAGE_PIXELS:
            raise ValueError(f"it has {width} x {height} pixels, and the limit is {MAX_IMAGE_PIXELS:,}")
        if opened_here and min_side:
            image.draft("RGB", (2 * min_side, 2 * min_side))
        sideways = image.getexif().get(_ORIENTATION) in _SIDEWAYS
        return Picture(_to_rgb(ImageOps.exif_transpose(image)), (height, width) if sideways else (width, height))
    except Image.UnidentifiedImageError as error:
        raise ImageError(f"cannot read the image {describe(source)}: it is none of {', '.join(FORMATS)}") from error
    except (OSError, ValueError, SyntaxError, HTTPException, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ImageError(f"cannot read the image {describe(source)}: {reason}") from error
