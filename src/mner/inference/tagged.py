"""One post on its way through the engine, and how what each look at it finds is merged."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import regex

from ..linking.assignment import is_same_place
from ..linking.written_names import spelled_alike
from ..processing.decoding import Span
from ..processing.entities import Entity, Sighting, best_first
from ..processing.labels import Label
from ..processing.names import is_short_for, name_key, same_name
from ..processing.posts import Post
from ..processing.results import entities_of

RECENT_NAMES = 200  # of a clip; a name that the OCR spells in a new way is compared with so many


def in_order(*entities: Entity) -> list[Entity]:
    return sorted(entities, key=lambda entity: entity.start or 0)


def _seen_at(entity: Entity, sightings: Iterable[Sighting]) -> Entity:
    new = [one for one in sightings if not any(is_same_place(one, known) for known in entity.sightings)]
    return replace(entity, sightings=best_first(*entity.sightings, *new))


@dataclass
class Tagged:
    post: Post
    types: Sequence[Label] = ()  # those that it was asked for
    entities: list[Entity] = field(default_factory=list)
    doubtful: list[Entity] = field(default_factory=list)  # below the threshold, until the picture confirms them
    pictured: dict[object, Entity] = field(default_factory=dict)  # the names that only its pictures hold

    @classmethod
    def of(cls, post: Post, types: Sequence[Label], spans: Sequence[Span], threshold: float) -> "Tagged":
        found = entities_of(post, [span for span in spans if span.score > threshold], types)
        doubtful = [span for span in spans if span.score <= threshold]
        return cls(post, types, found, entities_of(post, doubtful, types) if doubtful else [])

    @property
    def found(self) -> list[Entity]:
        return [*self.entities, *sorted(self.pictured.values(), key=lambda one: -one.score)]

    def see(self, mentions: Iterable[int], sightings: Sequence[Sighting]) -> None:
        for at in mentions:
            self.entities[at] = _seen_at(self.entities[at], sightings)

    def confirm(self, entity: Entity) -> None:
        """Makes a span of the text an entity, if no other has its place."""
        self.doubtful = [one for one in self.doubtful if one.start != entity.start]
        start, end = entity.start or 0, entity.end or 0
        if all(end <= (one.start or 0) or (one.end or 0) <= start for one in self.entities):
            self.entities = in_order(*self.entities, entity)

    def _confirm_missed(self, shown: Entity) -> None:
        """The text may hold the name where the reader missed it. In lower case it may be any word."""
        spelling = r"\s*".join(map(regex.escape, shown.word.split()))
        for found in regex.finditer(rf"(?i)(?<![\w@/.]){spelling}(?!\w)", self.post.text):
            if not found[0].islower() or self.post.text[: found.start()].endswith("#"):
                self.confirm(replace(shown, word=found[0], start=found.start(), end=found.end(), sightings=()))

    def add_pictured(self, shown: Entity, is_person: Callable[[str], bool]) -> None:
        """A name in both the text and the picture is one entity, of the text. `is_person` takes a type."""

        def is_same(other: Entity) -> bool:
            if shown.entry is not None:
                return other.entry == shown.entry
            both_people = is_person(shown.type) and is_person(other.type)
            return spelled_alike(shown.word, other.word) or both_people and same_name(shown.word, other.word)

        if shown.entry is None and not any(map(is_same, self.entities)):
            if any(is_short_for(shown.word, one.word) for one in self.entities):
                return
            self._confirm_missed(shown)
        if named := [at for at, one in enumerate(self.entities) if is_same(one)]:
            return self.see(named, shown.sightings)
        key: object = ("id", shown.entry.id) if shown.entry else name_key(shown.word)
        if key not in self.pictured:
            recent = list(self.pictured.items())[-RECENT_NAMES:]
            is_new_look = (one for one in recent if one[1].sightings[0][3:] != shown.sightings[0][3:])
            key = next((other for other, one in is_new_look if is_same(one)), key)
        known = self.pictured.get(key, shown)
        best = max(known, shown, key=lambda one: (one.entry is not None, len(one.word.split()), one.score))
        merged = _seen_at(replace(best, sightings=known.sightings), shown.sightings)
        self.pictured[key] = replace(merged, score=max(known.score, shown.score))
        return None
