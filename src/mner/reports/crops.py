"""Boxes cut out of their photos. A crop opens to its photo, which is read once and is in the page once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from ..data.pages import jpeg_uri
from ..data.tables.cells import cell
from ..data.tables.image_cells import images_in
from ..hub.storage import digest
from ..processing.entities import Entity
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, Picture, is_url, load_image
from .tagged_files import TaggedPost

CROP_SIDE, PHOTO_SIDE, PHOTO_QUALITY = 240, 720, 60
STYLE = """
article button { display: block; padding: 0; border: 0; background: none; cursor: zoom-in }
article img { display: block; width: 7rem; height: 7rem; object-fit: contain }
[popover] { padding: 0; border: 0 }
[popover]::backdrop { background: #000c }
[popover] button { cursor: zoom-out }
[popover] svg { display: block; width: min(94vw, 94vh * var(--aspect), 60rem); aspect-ratio: var(--aspect) }
[popover] rect { fill: none; stroke: #e8590c; stroke-width: 3px; vector-effect: non-scaling-stroke }
"""


@dataclass
class RowImages:
    """Where a tagged row has its images, and which URLs may be fetched."""

    columns: Sequence[str]
    folder: Path
    fetch_urls: bool
    allow_private_urls: bool

    def source(self, post: TaggedPost, index: int) -> Any:
        images = images_in([cell(post.record, column) for column in self.columns], self.folder)
        if not 0 <= index < len(images):
            raise ImageError("the row names no such image")
        if is_url(image := images[index]) and not self.fetch_urls:
            raise ImageError("the image is a URL; add --fetch_urls to download it")
        return PublicUrl(image) if is_url(image) and not self.allow_private_urls else image


@dataclass
class Crop:
    post: TaggedPost
    entity: Entity
    html: str = ""
    fault: str = ""


@dataclass
class _Photo:
    source: Any
    crops: list[Crop] = field(default_factory=list)


def _opening_crop(entity: Entity, picture: Picture, photo_id: str, own_id: str) -> str:
    box, (width, height) = entity.sightings[0].box, picture.size
    if not (0 <= box.xmin < box.xmax <= width and 0 <= box.ymin < box.ymax <= height):
        raise ImageError("the box lies outside the image, so that is not the image that was tagged")
    left, top, right, bottom = map(int, box.scaled(picture.image.width / width, picture.image.height / height))
    crop = picture.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    return (
        f'<button popovertarget="{own_id}" title="Open the photo">'
        f'<img alt="The box of {escape(entity.word)}" src="{jpeg_uri(crop, CROP_SIDE)}"></button>'
        f'<div popover id="{own_id}"><button popovertarget="{own_id}" aria-label="Close the photo">'
        f'<svg viewBox="0 0 {width} {height}" style="--aspect:{width / height:.4f}"><use href="#{photo_id}"/>'
        f'<rect x="{box.xmin:g}" y="{box.ymin:g}" width="{box.width:g}" height="{box.height:g}"/></svg></button></div>'
    )


def _cut(photo: _Photo, photo_id: str) -> Iterator[str]:
    picture = load_image(photo.source, PHOTO_SIDE)
    for number, crop in enumerate(photo.crops):
        try:
            crop.html = _opening_crop(crop.entity, picture, photo_id, f"{photo_id}-{number}")
        except ImageError as error:
            crop.fault = str(error)
    if any(crop.html for crop in photo.crops):
        (width, height), uri = picture.size, jpeg_uri(picture.image, PHOTO_SIDE, PHOTO_QUALITY)
        yield f'<image id="{photo_id}" width="{width}" height="{height}" preserveAspectRatio="none" href="{uri}"/>'


def cut_out(crops: Sequence[Crop], images: RowImages) -> str:
    """Gives each crop its HTML or its fault, and returns the photos that they refer to."""
    photos: dict[str, _Photo] = {}
    for crop in crops:
        try:
            source = images.source(crop.post, crop.entity.sightings[0].image_index)
            photos.setdefault(digest(source), _Photo(source)).crops.append(crop)
        except ImageError as error:
            crop.fault = str(error)
    embedded: list[str] = []
    for number, photo in enumerate(photos.values()):
        try:
            embedded += _cut(photo, f"photo{number}")
        except ImageError as error:
            for crop in photo.crops:
                crop.fault = str(error)
    return f'<svg width="0" height="0" aria-hidden="true"><defs>{"".join(embedded)}</defs></svg>'
