"""One post on its way through the engine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..processing.decoding import Span
from ..processing.entities import Entity
from ..processing.labels import Label
from ..processing.posts import Post
from ..processing.results import entities_of


@dataclass
class Tagged:
    post: Post
    types: Sequence[Label] = ()  # those that it was asked for
    entities: list[Entity] = field(default_factory=list)
    doubtful: list[Entity] = field(default_factory=list)  # below the threshold, until the picture confirms them
    pictured: dict[str, Entity] = field(default_factory=dict)  # the names that only its pictures hold

    @property
    def found(self) -> list[Entity]:
        return [*self.entities, *sorted(self.pictured.values(), key=lambda one: -one.score)]

    @classmethod
    def of(cls, post: Post, types: Sequence[Label], spans: Sequence[Span], threshold: float) -> "Tagged":
        found = entities_of(post, [span for span in spans if span.score > threshold], types)
        doubtful = [span for span in spans if span.score <= threshold]
        return cls(post, types, found, entities_of(post, doubtful, types) if doubtful else [])
