"""How a post's pictures show a name: for how long, how large and how central."""

import math
from collections.abc import Callable, Iterable, Sequence

from ..processing.entities import Box, Entity, Sighting
from .tallies import MEASURED

Size = tuple[float, float]


def seconds_on_screen(sightings: Iterable[Sighting]) -> float:
    """Sightings at the same time of the same video count once."""
    spans = [(one.image_index, one.time, one.duration) for one in sightings if one.time is not None and one.duration]
    total, ends = 0.0, dict[int, float]()
    for video, start, duration in sorted(spans):
        counted_to = ends.get(video, start)
        total += max(start + duration - max(start, counted_to), 0)
        ends[video] = max(start + duration, counted_to)
    return total


def centrality(box: Box) -> float:
    """For a box in fractions of its picture: 1 if its middle is the picture's, and 0 if that is in a corner."""
    return 1 - math.hypot(box.xmin + box.xmax - 1, box.ymin + box.ymax - 1) / math.sqrt(2)


def _largest(sightings: Sequence[Sighting], size_of: Callable[[int], Size | None]) -> Box | None:
    """In fractions of its picture. A box that does not fit was found in another picture than the one that is there."""
    sizes = {index: size_of(index) for index in {one.image_index for one in sightings}}
    boxes = [
        one.box.scaled(1 / size[0], 1 / size[1])
        for one in sightings
        if (size := sizes[one.image_index]) and one.box.xmax <= size[0] and one.box.ymax <= size[1]
    ]
    return max(boxes, key=lambda box: box.area, default=None)


def exposure(entities: Sequence[Entity], size_of: Callable[[int], Size | None]) -> dict[str, float]:
    """What one name's entities in one post add to its tally."""
    sightings = [sighting for entity in entities for sighting in entity.sightings]
    seconds = seconds_on_screen(one for one in sightings if one.box_cue != "person")
    sums = {"seconds": seconds, "placed_seconds": seconds_on_screen(sightings) - seconds}
    for cue, kind in MEASURED.items():
        if own := [one for one in sightings if one.box_cue == cue]:
            sums[f"{kind}_posts"] = 1
            if box := _largest(own, size_of):
                sums |= {f"{kind}_measured": 1, f"{kind}_size": box.area, f"{kind}_centrality": centrality(box)}
    return {key: value for key, value in sums.items() if value}
