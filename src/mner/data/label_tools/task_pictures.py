"""The pictures that a Label Studio task embeds: each still, and each frame of a clip in which something was seen."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from ...processing.media.clips import Clip
from ...processing.media.images import ImageError, Picture, load_image, open_media, reading
from ..pages import jpeg_uri
from ..result_tables import TaggedRow
from .label_studio_export import NO_IMAGE

logger = logging.getLogger(__name__)
EMBEDDED_SIDE = 1600  # of a square; a tall screenshot may have the same area, so that it can still be read
LONGEST_JPEG_SIDE = 65_500
Place = tuple[int, float | None]  # an `image_index` and a `time`


class Embedded(NamedTuple):
    uri: str = NO_IMAGE
    size: tuple[int, int] | None = None  # that boxes are measured in


def _embedded(picture: Picture) -> Embedded:
    side = EMBEDDED_SIDE * math.sqrt(max(picture.size) / min(picture.size))
    return Embedded(jpeg_uri(picture.image, min(round(side), LONGEST_JPEG_SIDE), quality=90), picture.size)


def _frames(clip: Clip, times: Sequence[float]) -> Iterator[tuple[float, Any]]:
    pending = sorted(times, reverse=True)
    with reading(clip), closing(clip.frames()) as frames:
        for frame in frames:
            while pending and round(pending[-1] * 1000) < frame.end:
                yield pending.pop(), frame.image()
            if not pending:
                return


def _pictures_of(source: Any, times: Sequence[float]) -> dict[float | None, Embedded]:
    media = open_media(source)
    images = _frames(media, times or [0.0]) if isinstance(media, Clip) else [(None, media)]
    return {time: _embedded(load_image(image, EMBEDDED_SIDE // 2)) for time, image in images}


def task_pictures(row: TaggedRow) -> dict[Place, Embedded]:
    """In the order of the task's list. An image that cannot be read keeps its place there."""
    seen = {(one["image_index"], one["time"]) for entity in row.entities + row.pictured for one in entity["sightings"]}
    pictures: dict[Place, Embedded] = {}
    for at, source in enumerate(row.post.images):
        try:
            own = _pictures_of(source, [time for index, time in seen if index == at and time is not None])
        except ImageError as error:
            own = {None: Embedded()}
            if row.error is None:  # else the job's summary tells of it
                logger.warning(f"{row.place}: {error}")
        pictures |= {(at, time): one for time, one in own.items()}
    return pictures
