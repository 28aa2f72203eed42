"""Gives a text's entities their entries, and adds the listed names that the reader missed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..processing.call_options import CallOptions
from ..processing.decoding import WordSpan, to_characters
from ..processing.entities import Entity, Entry
from ..processing.posts import Post
from ..processing.text.words import split_words
from ..processing.type_words import listed_role
from .entry_choice import Choice, Key, Passage, Weights, chance, weigh
from .entry_evidence import TypedSpan
from .fitted_weights import WEIGHTS
from .match_evidence import MatchEvidence
from .name_index import NameIndex, index_of
from .vocabulary import Vocabulary

NAME_THRESHOLD = 0.5
Found = list[tuple[TypedSpan, float]]


class Cover:
    """Which spans lie on a stretch of a text."""

    def __init__(self, spans: Iterable[TypedSpan] = ()) -> None:
        self._at: dict[int, list[TypedSpan]] = {}
        for span in spans:
            self.add(span)

    def add(self, span: TypedSpan) -> None:
        for at in range(span.start, span.end):
            self._at.setdefault(at, []).append(span)

    def over(self, span: TypedSpan) -> list[TypedSpan]:
        """The one that shares most with it first."""
        found = dict.fromkeys(one for at in range(span.start, span.end) for one in self._at.get(at, ()))
        return sorted(found, key=lambda one: max(one.start, span.start) - min(one.end, span.end))


def _mention(entity: Entity) -> TypedSpan:
    return TypedSpan(entity.start or 0, entity.end or 0, entity.word, listed_role(entity.type))


def _holds(outer: TypedSpan, inner: TypedSpan) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


@dataclass
class Reading:
    """A post with the entities to resolve. Where those are a caller's, or answer a caller's labels, `plain` is what the
    reader finds when it is asked for its own types."""

    post: Post
    entities: list[Entity]
    vocabulary: Vocabulary
    plain: Sequence[Entity] = ()
    is_closed: bool = False  # no entity may be added

    @cached_property
    def mentions(self) -> list[TypedSpan]:
        """One for each entity. A type that all have may be a placeholder, and "thing" says little."""
        own, plain = list(map(_mention, self.entities)), Cover(map(_mention, self.plain))
        are_told_apart = len({one.type for one in self.entities}) > 1
        for at, one in enumerate(own if self.plain or self.is_closed else ()):
            if not (are_told_apart and one.role not in (None, "thing")):
                fallback = one.role if are_told_apart or one.role != "thing" else None
                own[at] = one._replace(role=next((other.role for other in plain.over(one)), fallback))
        return own

    @cached_property
    def all_mentions(self) -> list[TypedSpan]:
        return [*self.mentions, *map(_mention, self.plain)]

    def _stands_out(self, match: TypedSpan, longer: TypedSpan, nested: bool) -> bool:
        """Whether a listed name counts inside a longer one: the brand that opens a product's name does."""
        if longer.role == "person" or not _holds(longer, match):
            return False
        opens = longer.start == match.start and longer.role == "thing"
        return nested or (opens and not any(self.vocabulary.as_words(match.word)))

    def missed(self, index: NameIndex, options: CallOptions, weights: Weights) -> Iterator[tuple[TypedSpan, float]]:
        """The listed spellings that are names and no entity yet, each with how sure that is."""
        text = self.post.text
        if self.is_closed or not (matches := index.matches(text, words := split_words(text))):
            return
        evidence, cover = MatchEvidence(text, words, self.vocabulary), Cover(self.all_mentions)
        known = {one[:2] for one in self.mentions}
        for match in matches:
            spans = [WordSpan(match.first, match.last, 0, 1.0)]
            for start, end, *_ in to_characters(spans, words, self.post, options.handles, options.retweets):
                one = TypedSpan(start, end, text[words.starts[match.first] : words.ends[match.last]], None)
                near = cover.over(one)
                longer = [other for other in near if not _holds(one, other)]
                if one[:2] in known or not all(self._stands_out(one, other, options.nested) for other in longer):
                    continue
                if same := [other for other in near if other[:2] == one[:2]]:
                    yield one._replace(role=same[0].role), 1.0
                    continue
                score = chance(weights["name"], evidence(match, bool(longer)))
                if score > NAME_THRESHOLD or evidence.is_tag_as_listed(match):
                    yield one, max(score, NAME_THRESHOLD)

    def passage(self, found: Found, index: NameIndex) -> Passage:
        passage = Passage(self.post.text, [*self.all_mentions, *(one for one, _ in found)], self.vocabulary)
        passage.propose(index)
        return passage

    def _rest(self, entity: Entity, taken: Cover) -> list[Entity]:
        """What a listed name leaves of an entity: "Trail 2" of "Acme Trail 2"."""
        if not (over := taken.over(_mention(entity))):
            return [entity]
        rest = self.post.text[max(one.end for one in over) : entity.end]
        word = rest.removeprefix("'s").removeprefix("’s").lstrip(" \n-:_")
        return [replace(entity, word=word, start=(entity.end or 0) - len(word))] if word[:1].isalnum() else []

    def resolved(self, found: Found, chosen: dict[Key, Choice], nested: bool) -> list[Entity]:
        """An added entity has its entry's type, which may be empty yet."""
        entities = [
            replace(entity, type=choice.entry.type or entity.type, entry=choice.entry)
            if (choice := chosen.get(one.key))
            else entity
            for entity, one in zip(self.entities, self.mentions, strict=True)
        ]
        if not (found := [pair for pair in found if pair[0].key in chosen]):
            return entities
        listed = Cover(one for entity, one in zip(entities, self.mentions, strict=True) if entity.entry)
        taken, added = Cover(), []
        for one, score in sorted(found, key=lambda pair: pair[0].start - pair[0].end):
            if nested or not (taken.over(one) or any(not _holds(one, other) for other in listed.over(one))):
                entry, word = chosen[one.key].entry, self.post.text[one.start : one.end]
                added.append(Entity(entry.type or "", word, one.start, one.end, score, entry=entry))
                taken.add(one)
        kept = entities if nested else [rest for entity in entities for rest in self._rest(entity, taken)]
        return sorted(kept + added, key=lambda entity: (entity.start, -(entity.end or 0)))


def resolve(
    readings: Sequence[Reading],
    options: CallOptions,
    types_of: Callable[[Sequence[Entry]], list[str]],
    weights: Weights = WEIGHTS,
) -> list[list[Entity]]:
    """Each reading's entities. `types_of` gives a type to entries that have none."""
    assert options.catalogue is not None
    index = index_of(options.catalogue)
    found = [list(one.missed(index, options, weights)) for one in readings]
    passages = [one.passage(own, index) for one, own in zip(readings, found, strict=True)]
    weigh(passages, weights)
    resolved = [
        one.resolved(own, passage.chosen(weights), options.nested)
        for one, own, passage in zip(readings, found, passages, strict=True)
    ]
    untyped = [(own, at, one.entry) for own in resolved for at, one in enumerate(own) if one.entry and not one.type]
    for (own, at, _), name in zip(untyped, types_of([entry for *_, entry in untyped]), strict=True):
        own[at] = replace(own[at], type=name)
    return resolved


def without_overlaps(entities: Iterable[Entity], others: Iterable[Entity]) -> list[Entity]:
    cover = Cover(map(_mention, others))
    return [entity for entity in entities if not cover.over(_mention(entity))]
