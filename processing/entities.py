"""What the engine finds, and the dicts that callers get for it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Box(NamedTuple):
    """In results, whole pixels of the picture as a viewer shows it. Inside the engine, fractions of the picture."""

    xmin: float
    ymin: float
    xmax: float
    ymax: float

    @property
    def width(self) -> float:
        return max(self.xmax - self.xmin, 0)

    @property
    def height(self) -> float:
        return max(self.ymax - self.ymin, 0)

    @property
    def area(self) -> float:
        return self.width * self.height

    def shared_area(self, other: "Box") -> float:
        across = min(self.xmax, other.xmax) - max(self.xmin, other.xmin)
        return max(across, 0) * max(min(self.ymax, other.ymax) - max(self.ymin, other.ymin), 0)

    def share_inside(self, outer: "Box") -> float:
        return self.shared_area(outer) / max(self.area, 1e-9)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.shared_area(other)
        return shared / max(self.area + other.area - shared, 1e-9)

    def grown(self, share: float) -> "Box":
        """Wider and higher by `share` on each side, within a picture of size 1."""
        x, y = share * self.width, share * self.height
        return Box(max(self.xmin - x, 0), max(self.ymin - y, 0), min(self.xmax + x, 1), min(self.ymax + y, 1))

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.xmin * across, self.ymin * down, self.xmax * across, self.ymax * down)

    @classmethod
    def around(cls, *boxes: "Box") -> "Box":
        left, top, right, bottom = zip(*boxes, strict=True)
        return cls(min(left), min(top), max(right), max(bottom))


WHOLE = Box(0.0, 0.0, 1.0, 1.0)
BOX_KEYS = ("box", "box_score", "box_cue", "image_index")


class Sighting(NamedTuple):
    """One place where an entity shows."""

    box: Box
    box_score: float
    box_cue: str
    image_index: int
    time: float | None = None  # of a video's frame, in seconds; None in a still picture
    duration: float | None = None  # how long that frame stands for

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | {"box": self.box._asdict()}


def best_first(*sightings: Sighting) -> tuple[Sighting, ...]:
    """Of a person, the whole comes before a name tag."""
    return tuple(sorted(sightings, key=lambda one: (one.box_cue != "person", -one.box_score)))


def box_keys(sightings: tuple[Sighting, ...]) -> dict[str, Any]:
    """The keys of the best sighting, which is the first, and then all of them."""
    best = sightings[0].as_dict() if sightings else {}
    return {key: best.get(key) for key in BOX_KEYS} | {"sightings": [one.as_dict() for one in sightings]}


@dataclass(frozen=True)
class Entry:
    """One thing that a catalogue lists."""

    id: str
    name: str
    aliases: tuple[str, ...] = ()
    type: str | None = None
    description: str | None = None
    examples: tuple[Any, ...] = field(default=(), hash=False, repr=False)  # each is what `load_image` takes

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.name, *self.aliases


@dataclass(frozen=True)
class Entity:
    type: str
    word: str
    start: int | None = None  # in code points; None for a name that the text does not hold
    end: int | None = None
    score: float = 1.0
    sightings: tuple[Sighting, ...] = ()
    entry: Entry | None = None  # what the catalogue lists it as

    @property
    def source(self) -> str:
        return "picture" if self.start is None else "text"

    def as_dict(self) -> dict[str, Any]:
        own = {"entity_group": self.type, "word": self.word, "start": self.start, "end": self.end, "score": self.score}
        return own | box_keys(self.sightings) | {"source": self.source, "id": self.entry and self.entry.id}
