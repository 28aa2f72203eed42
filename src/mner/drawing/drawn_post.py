"""What a drawn post shows, apart from how it is drawn."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..hub.migrations import migrate_entity
from ..inference.given_entities import TYPE_KEYS
from ..processing.entities import Box, Sighting
from ..processing.posts import Post
from ..processing.text.code_units import Utf16, encodable
from .photos import Photo, photos_of
from .things import Mention, Thing, things_of

Entity = Mapping[str, Any]
TIMES_LISTED = 4


@dataclass(frozen=True)
class Highlight:
    """A name in its colour: a stretch of the text, or an item of a note."""

    name: str
    label: str  # the small words after it
    colour: str
    seen: bool | None  # None when the post has no image
    start: int = 0
    end: int = 0


Note = tuple[str, list[Highlight]]  # a heading, and the names that it lists


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def _times(sightings: Sequence[Sighting]) -> str:
    """When each stretch of a video that shows it starts."""
    starts, until = [], -1.0
    for time, duration in sorted({(one.time, one.duration or 0) for one in sightings if one.time is not None}):
        starts += [clock(time)] * (time > until + 0.01)
        until = max(until, time + duration)
    more = f" and {len(starts) - TIMES_LISTED} more" * (len(starts) > TIMES_LISTED)
    return f"at {', '.join(starts[:TIMES_LISTED])}{more}" * bool(starts)


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def _item(thing: Thing, label: str = "") -> Highlight:
    name = " ".join(thing.name.split())
    return Highlight(f"{thing.number} {name}" if thing.number else name, label, thing.colour, bool(thing.number))


@dataclass(frozen=True)
class DrawnPost:
    text: str
    highlights: list[Highlight]
    things: list[Thing]
    photos: list[Photo]

    @property
    def images(self) -> list[int]:
        return sorted({photo.image_index for photo in self.photos})

    def stretches(self) -> Iterator[tuple[int, int, list[Highlight]]]:
        """The text cut wherever a highlight starts or ends, with the highlights over each cut, outermost first."""
        opening: dict[int, list[Highlight]] = {}
        for highlight in sorted(self.highlights, key=lambda highlight: -highlight.end):
            opening.setdefault(highlight.start, []).append(highlight)
        covering: list[Highlight] = []
        for start, end in pairwise(sorted({0, len(self.text), *opening, *(each.end for each in self.highlights)})):
            covering = [highlight for highlight in covering if highlight.end > start] + opening.get(start, [])
            yield start, end, covering

    def _evidence(self, thing: Thing) -> str:
        kind = "" if thing.in_text else _joined(thing.type, thing.id and f"id: {thing.id}")
        if not thing.sightings:
            return kind
        best, stills = thing.sightings[0], sum(one.time is None for one in thing.sightings)
        images = " and ".join(str(index + 1) for index in sorted({one.image_index for one in thing.sightings}))
        score = best.box_score is not None and f"{best.box_score:.2f}"
        where = (stills > 1 and f"{stills} boxes", len(self.images) > 1 and f"image {images}", _times(thing.sightings))
        return _joined(kind, best.box_cue, score, *where)

    def _frames_left_out(self) -> Iterator[Note]:
        for index in self.images:
            times = {one.time for thing in self.things for one in thing.sightings if one.image_index == index}
            if (shown := sum(photo.image_index == index for photo in self.photos)) < len(times):
                of = f" of image {index + 1}" * (len(self.images) > 1)
                yield f"Names were found in {len(times):,} frames{of}, and {shown} of those are shown.", []

    def notes(self) -> list[Note]:
        """The lines under the text."""
        if not self.things:
            return [("No entities were found." if self.text.strip() or self.photos else "The post has no text.", [])]
        named = [thing for thing in self.things if thing.in_text and self.photos]
        where = "the pictures" if len(self.images) > 1 else "the picture"
        lines = {
            f"In {where}:": [thing for thing in named if thing.sightings],
            f"Only in {where}:": [thing for thing in self.things if not thing.in_text],
            f"Not found in {where}:": [thing for thing in named if not thing.sightings],
        }
        notes = [(heading, [_item(one, self._evidence(one)) for one in own]) for heading, own in lines.items() if own]
        return [*notes, *self._frames_left_out()]

    def caption(self, photo: Photo) -> Note | None:
        """Tells one photo from the others, and repeats the legend where that is far away."""
        title = _joined(
            len(self.images) > 1 and f"image {photo.image_index + 1}",
            photo.time is not None and f"at {clock(photo.time)}",
        )
        things = sorted({drawn.thing for drawn in photo.boxes}, key=lambda thing: thing.number)
        return (title.capitalize() + ":" * bool(things), list(map(_item, things))) if title else None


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


def _sightings(entity: Entity) -> list[Sighting]:
    """A caller may have moved or removed `box`, and then it overrules `sightings`."""
    listed = entity.get("sightings") or []
    if "box" in entity and entity["box"] not in [one["box"] for one in listed]:
        listed = []
    return [
        Sighting(
            Box(*(one["box"][corner] for corner in Box._fields)),
            one.get("box_score"),
            encodable(one.get("box_cue")),
            one.get("image_index") or 0,
            one.get("time"),
            one.get("duration"),
        )
        for one in migrate_entity({**entity, "sightings": listed})["sightings"]
    ]


def _mention(text: str, entity: Entity, place: tuple[int, int] | None) -> Mention:
    name = text[slice(*place)] if place else entity.get("word") or entity.get("name")
    kind = next((entity[key] for key in TYPE_KEYS if key in entity), None)
    if not isinstance(name, str):
        raise ValueError(f"an entity needs start and end, or a word or a name; got the keys {list(entity)}")
    if place and kind is None:
        raise ValueError(f"the entity at {entity['start']} has none of {', '.join(TYPE_KEYS)}")
    is_tag = place is not None and bool({"#", "@"} & set(text[max(place[0] - 1, 0) : place[0] + 1]))
    kind, listed = ("" if value is None else encodable(str(value)) for value in (kind, entity.get("id")))
    return Mention(encodable(name), kind, listed or None, place, is_tag, _sightings(entity))


def drawn_post(post: Post, entities: Sequence[Entity]) -> DrawnPost:
    """An entity needs only `start`, `end` and a type; a name in the picture only a `word` or a `name`."""
    text, images = encodable(post.text), post.images
    in_text = [entity for entity in entities if entity.get("start") is not None]
    mentions = [_mention(text, *pair) for pair in zip(in_text, _places(post.text, in_text), strict=True)]
    mentions += [_mention(text, entity, None) for entity in entities if entity.get("start") is None]
    for name, index in ((mention.name, one.image_index) for mention in mentions for one in mention.sightings):
        if images and not 0 <= index < len(images):
            raise ValueError(f"{name!r} has a box in image {index + 1}, and the post has {len(images)}")
    own = things_of(mentions)
    things, highlights = list(dict.fromkeys(own)), []
    for mention, thing in zip(mentions, own, strict=True):
        if mention.place:
            label, seen = _joined(mention.type, mention.id and f"id: {mention.id}"), bool(thing.sightings)
            highlights.append(Highlight(mention.name, label, thing.colour, seen if images else None, *mention.place))
    photos = [photo for at, image in enumerate(images) if image is not None for photo in photos_of(image, at, things)]
    return DrawnPost(text, highlights, things, photos)
