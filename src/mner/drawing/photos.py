"""A post's pictures as they are shown: each still, and some frames of each video, with their boxes."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from PIL import Image

from ..processing.entities import Box, Sighting
from ..processing.media.clips import Clip
from ..processing.media.images import Picture, load_image, open_media
from .things import Thing

SHOWN_SIDE, NARROWEST, TALLEST = 800, 640, 16_000  # a tall screenshot stays wide enough to read
MAX_FRAMES = 8
SAME_BOX, NEIGHBOURS = 0.8, 50
Sighted = list[tuple[Thing, Sighting]]


class DrawnBox(NamedTuple):
    box: Box  # in fractions of the photo
    thing: Thing
    cue: str | None
    ring: int  # how many boxes in the same place are drawn inside this one


@dataclass(frozen=True)
class Photo:
    jpeg: bytes
    size: tuple[int, int]
    boxes: list[DrawnBox]
    image_index: int
    time: float | None


def _shown_size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = size
    scale = min(1, SHOWN_SIDE / width, max(SHOWN_SIDE / height, NARROWEST / width), TALLEST / height)
    return max(1, round(scale * width)), max(1, round(scale * height))


def _boxes(sighted: Sighted, size: tuple[int, int]) -> list[DrawnBox]:
    boxes = list[DrawnBox]()
    for thing, sighting in sorted(sighted, key=lambda pair: pair[1].box.ymin):
        left, top, right, bottom = (min(max(side, 0), 1) for side in sighting.box.scaled(1 / size[0], 1 / size[1]))
        box = Box(left, top, max(left, right), max(top, bottom))
        rings = [other.ring + 1 for other in boxes[-NEIGHBOURS:] if other.box.overlap(box) > SAME_BOX]
        boxes.append(DrawnBox(box, thing, sighting.box_cue, max(rings, default=0)))
    return boxes


def _photo(picture: Picture, sighted: Sighted, image_index: int, time: float | None) -> Photo:
    shown, encoded = picture.image.resize(_shown_size(picture.size), Image.Resampling.LANCZOS), io.BytesIO()
    shown.save(encoded, "JPEG", quality=88)
    return Photo(encoded.getvalue(), shown.size, _boxes(sighted, picture.size), image_index, time)


def _picture(media: Any, time: float) -> Picture:
    picture = load_image(media, SHOWN_SIDE, time)
    return picture if picture.image.width >= _shown_size(picture.size)[0] else load_image(media, time=time)


def _telling_times(frames: dict[float, Sighted]) -> list[float]:
    """First the frames that show the most things not yet shown, and then each thing's surest."""
    chosen, unshown = list[float](), {thing for sighted in frames.values() for thing, _ in sighted}
    while unshown and len(chosen) < MAX_FRAMES:
        chosen.append(max(frames, key=lambda time: len(unshown.intersection(thing for thing, _ in frames[time]))))
        unshown -= {thing for thing, _ in frames[chosen[-1]]}
    things = dict.fromkeys(thing for sighted in frames.values() for thing, _ in sighted)
    surest = (one.time for one in chain(*zip_longest(*(thing.sightings for thing in things))) if one)
    return sorted(
        list(dict.fromkeys([*chosen, *(time for time in surest if time is not None and time in frames)]))[:MAX_FRAMES]
    )


def photos_of(source: Any, image_index: int, things: Sequence[Thing]) -> Iterator[Photo]:
    """With no sighting in it, a video shows its first frame."""
    media, frames = open_media(source), dict[float, Sighted]()
    is_clip = isinstance(media, Clip)
    for thing in things:
        for one in (one for one in thing.sightings if one.image_index == image_index):
            frames.setdefault((one.time or 0) if is_clip else 0, []).append((thing, one))
    for time in _telling_times(frames) or [0]:
        yield _photo(_picture(media, time), frames.get(time, []), image_index, time if is_clip else None)
