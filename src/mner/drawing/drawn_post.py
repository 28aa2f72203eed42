"""What a drawn post shows, apart from how it is drawn."""

import colorsys
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

from ..hub.migrations import migrate_entity
from ..inference.given_entities import TYPE_KEYS
from ..processing.entities import Box
from ..processing.media.images import load_image
from ..processing.names import fullest_by_type
from ..processing.posts import Post
from ..processing.text.code_units import Utf16, encodable

Entity = Mapping[str, Any]
COLOURS = ("#0072b2", "#bf4f00", "#00805d", "#b5458c", "#8a6d00", "#6a4fc9", "#007c88", "#c62828")
SHOWN_SIDE = 800
GOLDEN_TURN = 0.381966
LIGHTEST = 0.175  # the luminance at which white letters still have a contrast of 4.5 to 1


@dataclass(frozen=True)
class Highlight:
    start: int
    end: int
    name: str
    label: str
    colour: str
    seen: bool | None  # None when the post has no image
    evidence: str  # the box's cue, score and image, as far as the entity has them


@dataclass(frozen=True)
class CaptionedBox:
    box: Box  # in fractions of the photo
    caption: str
    colour: str


@dataclass(frozen=True)
class Photo:
    jpeg: bytes
    size: tuple[int, int]
    boxes: list[CaptionedBox]


@dataclass(frozen=True)
class DrawnPost:
    text: str
    highlights: list[Highlight]
    photos: list[Photo]

    def stretches(self) -> Iterator[tuple[int, int, list[Highlight]]]:
        """The text cut wherever a highlight starts or ends, with the highlights over each cut, outermost first."""
        opening: dict[int, list[Highlight]] = {}
        for highlight in sorted(self.highlights, key=lambda highlight: -highlight.end):
            opening.setdefault(highlight.start, []).append(highlight)
        covering: list[Highlight] = []
        for start, end in pairwise(sorted({0, len(self.text), *opening, *(each.end for each in self.highlights)})):
            covering = [highlight for highlight in covering if highlight.end > start] + opening.get(start, [])
            yield start, end, covering

    def notes(self) -> list[tuple[str, list[Highlight]]]:
        """The lines under the text: a heading, and the names that it lists."""
        if not self.highlights:
            return [("No entities were found." if self.text.strip() else "The post has no text.", [])]
        seen = {(each.name, each.evidence): each for each in self.highlights if each.seen}
        boxed = {each.colour for each in seen.values()}
        unseen = {each.name: each for each in self.highlights if each.seen is False and each.colour not in boxed}
        where = "the pictures" if len(self.photos) > 1 else "the picture"
        lines = [(f"In {where}:", list(seen.values())), (f"Not found in {where}:", list(unseen.values()))]
        return [(heading, highlights) for heading, highlights in lines if highlights]


def _palette() -> Iterator[str]:
    """Colours without end, each dark enough for white letters. Past the first eight, hues fill the widest gap."""
    yield from COLOURS
    for number in count(1):
        red, green, blue = colorsys.hsv_to_rgb(number * GOLDEN_TURN % 1, 0.85, 0.9)
        luminance = 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2
        shade = min(1, LIGHTEST / luminance) ** (1 / 2.2) * (0.7 if number % 2 else 1)
        yield "#" + bytes(int(255 * shade * part) for part in (red, green, blue)).hex()


def _colours(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    """One colour a thing, however the post spells it."""
    things = list(zip(labels, fullest_by_type(names, labels), strict=True))
    colours = dict(zip(dict.fromkeys(things), _palette(), strict=False))
    return [colours[thing] for thing in things]


def _places(text: str, entities: Sequence[Entity]) -> list[tuple[int, int]]:
    """In code points. An entity's `word` shows when its offsets are those of `offsets="utf-16"`."""
    places = [(entity["start"], entity["end"]) for entity in entities]
    words = [entity.get("word") for entity in entities]
    if words != [text[start:end] for start, end in places]:
        to_points = Utf16(text).to_points
        moved = [(to_points(start), to_points(end)) for start, end in places]
        if words == [text[start:end] for start, end in moved]:
            return moved
    for start, end in places:
        if not 0 <= start < end <= len(text):
            raise ValueError(f"the entity at {start} to {end} is outside its text: {text[:40]!r}")
    return places


def _evidence(entity: Entity, images: int) -> str:
    score, number = entity.get("box_score"), entity["image_index"] + 1
    if not 0 < number <= images:
        raise ValueError(f"the entity at {entity['start']} has its box in image {number}, and the post has {images}")
    parts = (entity["box_cue"], score is not None and f"{score:.2f}", images > 1 and f"image {number}")
    return ", ".join(str(part) for part in parts if part)


def _photo(source: Any, boxed: Sequence[tuple[Entity, Highlight]]) -> Photo:
    picture, encoded = load_image(source, SHOWN_SIDE), io.BytesIO()
    shown = picture.image.copy()
    shown.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    shown.save(encoded, "JPEG", quality=88)
    width, height = picture.size
    sharing: dict[Box, dict[str, tuple[Entity, Highlight]]] = {}
    for entity, highlight in sorted(boxed, key=lambda pair: -len(pair[1].name)):
        box = Box(*(entity["box"][corner] for corner in Box._fields)).scaled(1 / width, 1 / height)
        sharing.setdefault(box, {}).setdefault(highlight.colour, (entity, highlight))
    boxes = []
    for box, things in sharing.items():
        captions = [
            " ".join(highlight.name.split()) + (f" · {entity['box_cue']}" if entity["box_cue"] else "")
            for entity, highlight in things.values()
        ]
        boxes.append(CaptionedBox(box, encodable(", ".join(captions)), next(iter(things))))
    return Photo(encoded.getvalue(), shown.size, boxes)


def _type_of(entity: Entity) -> str:
    for key in TYPE_KEYS:
        if key in entity:
            return str(entity[key])
    raise ValueError(f"the entity at {entity['start']} has none of {', '.join(TYPE_KEYS)}")


def drawn_post(post: Post, entities: Sequence[Entity]) -> DrawnPost:
    """Entities need only `start`, `end` and a type."""
    entities = [migrate_entity(dict(entity)) for entity in entities]
    places, text, images = _places(post.text, entities), encodable(post.text), post.images
    names = [text[start:end] for start, end in places]
    labels = [encodable(_type_of(entity)) for entity in entities]
    highlights, pictured = [], any(image is not None for image in images)
    for entity, place, name, label, colour in zip(
        entities, places, names, labels, _colours(names, labels), strict=True
    ):
        seen = bool(entity.get("box")) if pictured else None
        highlights.append(Highlight(*place, name, label, colour, seen, _evidence(entity, len(images)) if seen else ""))
    boxed = [(entity, highlight) for entity, highlight in zip(entities, highlights, strict=True) if highlight.seen]
    photos = [
        _photo(image, [pair for pair in boxed if pair[0]["image_index"] == number])
        for number, image in enumerate(images)
        if image is not None
    ]
    return DrawnPost(text, highlights, photos)
