"""What a drawn post shows, apart from how it is drawn."""

import colorsys
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

from ..inference.given_entities import TYPE_KEYS
from ..processing.media.images import load_image
from ..processing.posts import Post
from ..processing.text.code_units import Utf16

Entity = Mapping[str, Any]
Corners = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the image
COLOURS = ("#0072b2", "#bf4f00", "#00805d", "#b5458c", "#8a6d00", "#6a4fc9", "#007c88", "#c62828")
SHOWN_SIDE = 800
GOLDEN_TURN = 0.381966
LIGHTEST = 0.175  # the luminance at which white letters still have a contrast of 4.5 to 1


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    name: str
    label: str
    colour: str
    seen: bool | None  # None when the post has no image
    evidence: str  # the box's cue, score and image, as far as the entity has them


@dataclass(frozen=True)
class Frame:
    corners: Corners
    caption: str
    colour: str


@dataclass(frozen=True)
class Photo:
    jpeg: bytes
    size: tuple[int, int]
    frames: list[Frame]


@dataclass(frozen=True)
class Scene:
    text: str
    mentions: list[Mention]
    photos: list[Photo]

    def stretches(self) -> Iterator[tuple[int, int, list[Mention]]]:
        """The text cut wherever a mention starts or ends, with the mentions over each cut, outermost first."""
        opening: dict[int, list[Mention]] = {}
        for mention in sorted(self.mentions, key=lambda mention: -mention.end):
            opening.setdefault(mention.start, []).append(mention)
        covering: list[Mention] = []
        for start, end in pairwise(sorted({0, len(self.text), *opening, *(each.end for each in self.mentions)})):
            covering = [mention for mention in covering if mention.end > start] + opening.get(start, [])
            yield start, end, covering

    def notes(self) -> list[tuple[str, list[Mention]]]:
        """The lines under the text: a heading, and the names that it lists."""
        if not self.mentions:
            return [("No entities were found." if self.text.strip() else "The post has no text.", [])]
        seen = {(each.name, each.evidence): each for each in self.mentions if each.seen}
        boxed = {each.colour for each in seen.values()}
        unseen = {each.name: each for each in self.mentions if each.seen is False and each.colour not in boxed}
        where = "the pictures" if len(self.photos) > 1 else "the picture"
        lines = [(f"In {where}:", list(seen.values())), (f"Not found in {where}:", list(unseen.values()))]
        return [(heading, mentions) for heading, mentions in lines if mentions]


def _palette() -> Iterator[str]:
    """Colours without end, each dark enough for white letters. Past the first eight, hues fill the widest gap."""
    yield from COLOURS
    for number in count(1):
        red, green, blue = colorsys.hsv_to_rgb(number * GOLDEN_TURN % 1, 0.85, 0.9)
        luminance = 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2
        shade = min(1, LIGHTEST / luminance) ** (1 / 2.2) * (0.7 if number % 2 else 1)
        yield "#" + bytes(int(255 * shade * part) for part in (red, green, blue)).hex()


def _colours(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    """One colour a thing. "Musk" is "Elon Musk" if no other name of its type holds it."""
    keys = [
        (label, frozenset(re.findall(r"\w+", name.casefold()) or [name]))
        for name, label in zip(names, labels, strict=True)
    ]
    fullest: dict[tuple[str, str], list[frozenset[str]]] = {}  # by type and word
    things = {}
    for label, words in sorted(set(keys), key=lambda key: -len(key[1])):
        holders = [other for other in fullest.get((label, min(words)), []) if words < other]
        things[label, words] = (label, holders[0] if len(holders) == 1 else words)
        for word in () if holders else words:
            fullest.setdefault((label, word), []).append(words)
    colours = dict(zip(dict.fromkeys(things[key] for key in keys), _palette(), strict=False))
    return [colours[things[key]] for key in keys]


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
    score, number = entity.get("box_score"), (entity.get("image_index") or 0) + 1
    if not 0 < number <= images:
        raise ValueError(f"the entity at {entity['start']} has its box in image {number}, and the post has {images}")
    parts = (entity.get("box_cue"), score is not None and f"{score:.2f}", images > 1 and f"image {number}")
    return ", ".join(str(part) for part in parts if part)


def _photo(source: Any, boxed: Sequence[tuple[Entity, Mention]]) -> Photo:
    picture, encoded = load_image(source, SHOWN_SIDE), io.BytesIO()
    shown = picture.image.copy()
    shown.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    shown.save(encoded, "JPEG", quality=88)
    width, height = picture.size
    sharing: dict[Corners, dict[str, tuple[Entity, Mention]]] = {}
    for entity, mention in sorted(boxed, key=lambda pair: -len(pair[1].name)):
        box = entity["box"]
        corners = (box["xmin"] / width, box["ymin"] / height, box["xmax"] / width, box["ymax"] / height)
        sharing.setdefault(corners, {}).setdefault(mention.colour, (entity, mention))
    frames = []
    for corners, things in sharing.items():
        captions = [
            " ".join(mention.name.split()) + (f" · {entity['box_cue']}" if entity.get("box_cue") else "")
            for entity, mention in things.values()
        ]
        frames.append(Frame(corners, _whole(", ".join(captions)), next(iter(things))))
    return Photo(encoded.getvalue(), shown.size, frames)


def _whole(text: str) -> str:
    """Half an emoji can be neither drawn nor encoded. Its stand-in keeps the offsets."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _type_of(entity: Entity) -> str:
    for key in TYPE_KEYS:
        if key in entity:
            return str(entity[key])
    raise ValueError(f"the entity at {entity['start']} has none of {', '.join(TYPE_KEYS)}")


def scene_of(post: Post, entities: Sequence[Entity]) -> Scene:
    """Entities need only `start`, `end` and a type. A box without `image_index` is in the first image."""
    places, text, images = _places(post.text, entities), _whole(post.text), post.images
    names = [text[start:end] for start, end in places]
    labels = [_whole(_type_of(entity)) for entity in entities]
    mentions, pictured = [], any(image is not None for image in images)
    for entity, place, name, label, colour in zip(
        entities, places, names, labels, _colours(names, labels), strict=True
    ):
        seen = bool(entity.get("box")) if pictured else None
        mentions.append(Mention(*place, name, label, colour, seen, _evidence(entity, len(images)) if seen else ""))
    boxed = [(entity, mention) for entity, mention in zip(entities, mentions, strict=True) if mention.seen]
    photos = [
        _photo(image, [pair for pair in boxed if (pair[0].get("image_index") or 0) == number])
        for number, image in enumerate(images)
        if image is not None
    ]
    return Scene(text, mentions, photos)
