"""The engine's step between reading and linking: it holds each text against the catalogue."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..catalogue.resolver import Reading, resolve, without_overlaps
from ..perception.vector_cache import Recent
from ..processing.call_options import CallOptions
from ..processing.entities import Entry
from ..processing.posts import Post
from ..processing.type_words import listed_role
from .span_finder import SpanFinder
from .tagged import Tagged

PLAIN_READING = {"threshold": 0.1, "nested": False, "handles": True}  # a faint span still tells a type


def _type_for(entry: Entry, guess: str | None) -> str:
    """A name that the reader does not know is a brand's, and so is one with examples, unless it is a thing's."""
    return entry.type or (guess if guess and not (entry.examples and listed_role(guess) != "thing") else "ORG")


def entry_types(entries: Sequence[Entry], guess: Callable[[Sequence[str]], list[str | None]]) -> list[str]:
    guesses = iter(guess([entry.name for entry in entries if not entry.type]))
    return [entry.type or _type_for(entry, next(guesses)) for entry in entries]


class Resolving:
    def __init__(
        self,
        read: Callable[[Sequence[Post], CallOptions], list[Tagged]],
        reader: SpanFinder,
        other_reader: Callable[[Post, bool], SpanFinder | None],
    ) -> None:
        self.read, self.reader, self.other_reader = read, reader, other_reader
        self.types_of_names = Recent(reader.types_of)

    def types_of(self, entries: Sequence[Entry]) -> list[str]:
        return entry_types(entries, self.types_of_names)

    def readings(
        self, tagged: Sequence[Tagged], are_given: bool, has_labels: bool = False, samples: Sequence[Post] | None = None
    ) -> list[Reading]:
        """A text is read again where its entities' types are not the reader's own."""
        asked = [at for at, one in enumerate(tagged) if are_given or has_labels or one.post.labels is not None]
        options = CallOptions.resolve(self.reader.model.config, PLAIN_READING)
        again = self.read([Post(tagged[at].post.text) for at in asked], options)
        plain = {at: one.entities for at, one in zip(asked, again, strict=True)}
        readers = (self.other_reader(post, False) or self.reader for post in samples or [one.post for one in tagged])
        return [
            Reading(one.post, one.entities, reader.vocabulary, plain.get(at, ()), are_given)
            for at, (one, reader) in enumerate(zip(tagged, readers, strict=True))
        ]

    def __call__(
        self, tagged: list[Tagged], options: CallOptions, are_given: bool = False, samples: Sequence[Post] | None = None
    ) -> list[Tagged]:
        """Gives the entities their entries and, unless they are a caller's, adds the listed names that they miss.

        `samples` tell each post's language, in place of its own text.
        """
        if not options.catalogue:
            return tagged
        readings = self.readings(tagged, are_given, bool(options.labels), samples)
        doubts = [(one, reading) for one, reading in zip(tagged, readings, strict=True) if one.doubtful]
        for one, reading in doubts:
            readings.append(replace(reading, entities=one.doubtful, plain=one.entities + one.doubtful, is_closed=True))
        resolved = iter(resolve(readings, options, self.types_of))
        for one in tagged:
            one.entities = [replace(e, type=_type_for(e.entry, e.type)) if e.entry else e for e in next(resolved)]
        for one, _ in doubts:
            one.doubtful = without_overlaps(next(resolved), one.entities)
        return tagged
