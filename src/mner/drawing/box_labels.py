"""Where a box's label goes: at one of its corners, clear of the other labels and of all that is boxed."""

import io
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from PIL import Image, ImageStat

from ..processing.entities import Box
from .photos import DrawnBox, Photo

MOST_LABELS, LONGEST_NAME = 100, 30
GREY_STEP, CALM = 16, 1  # a name hides more than a number does, so it goes only where the greys vary by few steps
ROOMY = 4  # a person or an object this many labels across loses nothing to a number
# The box's corner, and how far the label is moved from it, in its own widths and heights.
CORNERS = (
    *((x, y, -x, y - 1) for y in (0, 1) for x in (0, 1)),  # above and below
    *((x, y, x - 1, -y) for y in (0, 1) for x in (0, 1)),  # beside
)


class BoxLabel(NamedTuple):
    """On a larger copy of the photo it shrinks towards its corner, and so stays clear."""

    text: str
    colour: str
    corner: tuple[float, float]  # in fractions of the photo
    shift: tuple[int, int]
    place: Box  # in pixels


def _in_turn(boxes: list[DrawnBox]) -> list[DrawnBox]:
    """Each thing gets a label before any gets a second."""
    turns, ranked = Counter[int](), []
    for drawn in sorted(boxes, key=lambda drawn: drawn.box.area):
        ranked.append((turns[drawn.thing.number], drawn))
        turns[drawn.thing.number] += 1
    return [drawn for _, drawn in sorted(ranked, key=lambda pair: pair[0])][:MOST_LABELS]


def box_labels(photo: Photo, width: int, height: float, width_of: Callable[[str], float]) -> list[BoxLabel]:
    """For the photo at that `width`, with a label's `height` free above and below it. A box gets its name and number
    if there is room, or else its number, or else none. A written name needs only its number."""
    size = (width, width * photo.size[1] / photo.size[0])
    page, greys = Box(0, -height, width, size[1] + height), Image.open(io.BytesIO(photo.jpeg)).convert("L")
    boxes = [(drawn.box.scaled(*size), drawn.cue in ("text", "logo")) for drawn in photo.boxes]
    every = [box for box, _ in boxes]
    fine = [box for box, is_read in boxes if is_read or min(box.width, box.height) < ROOMY * height]
    labels = list[BoxLabel]()

    def free(drawn: DrawnBox, text: str, avoided: list[Box]) -> Iterator[BoxLabel]:
        across, taken = width_of(text), avoided + [label.place for label in labels]
        for right, low, *shift in CORNERS:
            x, y = drawn.box[2 * right], drawn.box[1 + 2 * low]
            left, top = x * size[0] + shift[0] * across, y * size[1] + shift[1] * height
            place = Box(left, top, left + across, top + height)
            if place.share_inside(page) > 0.999 and not any(place.shared_area(other) > 0.01 for other in taken):
                yield BoxLabel(text, drawn.thing.colour, (x, y), (shift[0], shift[1]), place)

    def detail_under(label: BoxLabel) -> int:
        left, top, right, bottom = (round(side * greys.width / width) for side in label.place)
        top, bottom = (min(max(side, 0), greys.height) for side in (top, bottom))
        under = greys.crop((left, top, right, bottom))
        return int(ImageStat.Stat(under).stddev[0]) // GREY_STEP if under.width and under.height else 0

    for drawn in _in_turn(photo.boxes):
        number, name = str(drawn.thing.number), " ".join(drawn.thing.name.split())
        named = free(drawn, f"{number} {name}", every) if drawn.cue != "text" and len(name) <= LONGEST_NAME else ()
        places = (
            [label for label in named if detail_under(label) <= CALM]
            or list(free(drawn, number, every))
            or list(free(drawn, number, fine))
        )
        labels += sorted(places, key=detail_under)[:1]
    return labels
