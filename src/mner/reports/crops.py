"""Boxes cut out of their photos. A crop opens to its photo, which is read once and is in the page once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape
from typing import Any

from ..data.pages import jpeg_uri
from ..hub.storage import digest
from ..processing.entities import Sighting
from ..processing.media.images import ImageError, Picture, load_image, open_media
from .post_images import RowImages
from .tagged_files import TaggedPost

CROP_SIDE, PHOTO_SIDE, PHOTO_QUALITY = 240, 720, 60
STYLE = """
article button { display: block; padding: 0; border: 0; background: none; cursor: zoom-in }
article img { display: block; width: 7rem; height: 7rem; object-fit: contain }
[popover] { padding: 0; border: 0 }
[popover]::backdrop { background: #000c }
[popover] button { cursor: zoom-out }
[popover] svg { display: block; width: min(94vw, 94vh * var(--aspect), 60rem); aspect-ratio: var(--aspect) }
[popover] rect { fill: none; stroke: #e8590c; stroke-width: 3px; vector-effect: non-scaling-stroke;
  filter: drop-shadow(0 0 1px #fff) drop-shadow(0 0 2px #fff) }
"""


@dataclass
class Crop:
    post: TaggedPost
    word: str
    sighting: Sighting
    html: str = ""
    fault: str = ""


def _opening_crop(crop: Crop, picture: Picture, photo_id: str, own_id: str) -> str:
    box, (width, height) = crop.sighting.box, picture.size
    if not (0 <= box.xmin < box.xmax <= width and 0 <= box.ymin < box.ymax <= height):
        raise ImageError("the box lies outside the image, so that is not the image that was tagged")
    left, top, right, bottom = map(int, box.scaled(picture.image.width / width, picture.image.height / height))
    part = picture.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    return (
        f'<button popovertarget="{own_id}" title="Open the photo">'
        f'<img alt="The box of {escape(crop.word)}" src="{jpeg_uri(part, CROP_SIDE)}"></button>'
        f'<div popover id="{own_id}"><button popovertarget="{own_id}" aria-label="Close the photo">'
        f'<svg viewBox="0 0 {width} {height}" style="--aspect:{width / height:.4f}"><use href="#{photo_id}"/>'
        f'<rect x="{box.xmin:g}" y="{box.ymin:g}" width="{box.width:g}" height="{box.height:g}"/></svg></button></div>'
    )


@contextmanager
def _blaming(*crops: Crop) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        for crop in crops:
            crop.fault = str(error)


def _cut(picture: Picture, crops: Sequence[Crop], photo_id: str) -> Iterator[str]:
    for number, crop in enumerate(crops):
        with _blaming(crop):
            crop.html = _opening_crop(crop, picture, photo_id, f"{photo_id}-{number}")
    if any(crop.html for crop in crops):
        (width, height), uri = picture.size, jpeg_uri(picture.image, PHOTO_SIDE, PHOTO_QUALITY)
        yield f'<image id="{photo_id}" width="{width}" height="{height}" preserveAspectRatio="none" href="{uri}"/>'


def _cut_frames(source: Any, crops: Sequence[Crop], photo_id: str) -> Iterator[str]:
    """A video gives the frame at each sighting's time."""
    media = open_media(source)
    for number, time in enumerate(dict.fromkeys(crop.sighting.time for crop in crops)):
        own = [crop for crop in crops if crop.sighting.time == time]
        with _blaming(*own):
            yield from _cut(load_image(media, PHOTO_SIDE, time=time or 0), own, f"{photo_id}_{number}")


def cut_out(crops: Sequence[Crop], images: RowImages) -> str:
    """Gives each crop its HTML or its fault, and returns the photos that they refer to."""
    files: dict[str, tuple[Any, list[Crop]]] = {}
    for crop in crops:
        with _blaming(crop):
            source = images.source(crop.post, crop.sighting.image_index)
            files.setdefault(digest(source), (source, []))[1].append(crop)
    embedded: list[str] = []
    for number, (source, own) in enumerate(files.values()):
        with _blaming(*own):
            embedded += _cut_frames(source, own, f"photo{number}")
    return f'<svg width="0" height="0" aria-hidden="true"><defs>{"".join(embedded)}</defs></svg>'
