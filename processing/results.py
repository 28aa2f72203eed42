"""Spans to entities, and entities to what a caller gets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .call_options import CallOptions
from .decoding import Span
from .entities import Entity
from .labels import Label
from .posts import Post
from .text.code_units import Utf16
from .text.words import links_in


def entities_of(post: Post, spans: Sequence[Span], types: Sequence[Label]) -> list[Entity]:
    """No reader sees a link, so a label that asks for links gets those that the word splitter finds."""
    if asking := [type_id for type_id, label in enumerate(types) if label.asks_for_links]:
        spans = sorted(
            [*spans, *(Span(*link, asking[0], 1.0) for link in links_in(post.text))], key=lambda span: span.start
        )
    return [
        Entity(types[type_id].name, post.text[start:end], start, end, score) for start, end, type_id, score in spans
    ]


def finished(text: str, entities: Sequence[Entity], options: CallOptions) -> list[dict[str, Any]]:
    entities = [one for one in entities if options.entity_types is None or one.type in options.entity_types]
    if options.offsets == "utf-16":
        units = Utf16(text).to_units
        entities = [
            replace(one, start=one.start and units(one.start), end=one.end and units(one.end)) for one in entities
        ]
    return [entity.as_dict() for entity in entities]


def spotted_names(entities: Sequence[Entity], options: CallOptions) -> list[dict[str, Any]]:
    """The names that only the picture holds and the listed names that it shows, each once, the surest first."""
    wanted = (one for one in entities if options.entity_types is None or one.type in options.entity_types or one.entry)
    shown = {
        one.entry.id if one.entry else id(one): one
        for one in reversed(list(wanted))
        if one.sightings and (one.entry or one.source == "picture")
    }
    return [
        {"name": one.entry.name if one.entry else one.word}
        | {key: value for key, value in one.as_dict().items() if key not in ("word", "start", "end")}
        for one in sorted(shown.values(), key=lambda one: -one.score)
    ]
