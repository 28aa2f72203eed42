"""Counts each name's posts. The file is read a post at a time, so only names are held."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from ..processing.entities import Entity
from ..processing.names import FullNames, awkwardness, is_short_for, name_key
from .dates import Dates, in_words
from .exposure import Size, exposure
from .joining import Names, given_type
from .tagged_files import UNTYPED, TaggedFile, TaggedPost
from .tallies import MEASURED, WATCHED, Name, Tally, part_of
from .weights import Weights

SUGGESTIONS = 3
_ABOUT_A_PICTURE = re.compile(r"\b(image|video)\b")


def several(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _posts_have(number: int) -> str:
    return f"{number:,} {'post has' if number == 1 else 'posts have'}"


@dataclass
class Counts:
    """Making one counts the file."""

    file: TaggedFile
    names: Names
    size_of: Callable[[TaggedPost, int], Size | None] | None = (
        None  # of a post's picture; without it, no box is measured
    )
    dates: Dates | None = None
    weights: Weights | None = None

    def __post_init__(self) -> None:
        self.posts, self.days, self._odd = 0, set[date](), Counter[str]()
        self._has_list = any(name.listed for name in self.names.with_ids())
        self._tagged_as: defaultdict[Name, Counter[tuple[str, str]]] = defaultdict(Counter)  # for names with an id
        for post in self.file.posts():
            self._count(post)
        self._settle_names()
        self._join_untyped_names()
        names = dict.fromkeys([*self.names.with_ids(), *self.names.unlisted.values()])
        self.ranked = sorted(
            (name for name in names if name.listed or name.tally),
            key=lambda one: (not one.listed, -one.tally.posts(), -one.tally.posts("posts"), one.name, one.type),
        )
        self._suggest()

    def _count(self, post: TaggedPost) -> None:
        day, weight = self.dates.of(post) if self.dates else None, self.weights.of(post) if self.weights else None
        self.posts += 1
        self.days.update([day] if day else [])
        self._odd.update(date=day is None, weight=weight is None)
        if post.error:
            self._odd["picture" if _ABOUT_A_PICTURE.search(post.error) else "text"] += 1
        for name, entities in self.names.of(post).items():
            part = part_of(entities, bool(post.error))
            is_spotted = any(one.source == "picture" or (one.entry and one.sightings) for one in entities)
            tally = {part: 1, f"{part}_weight": weight, "spotted": is_spotted}
            sums = {key: value for key, value in tally.items() if value}
            sums |= exposure(entities, lambda index: self.size_of(post, index) if self.size_of else None)
            name.tally.add(sums)
            if self.dates:
                name.periods.setdefault(day and self.dates.start_of(day), Tally()).add(sums)
            self._note_mentions(name, entities, post)

    def _note_mentions(self, name: Name, entities: list[Entity], post: TaggedPost) -> None:
        name.spellings.update(entity.word for entity in entities if entity.source == "text")
        if name.id is not None:
            self._tagged_as[name].update((one.word, one.type) for one in entities if one.type != UNTYPED)
        is_watched = any(entity.entry or entity.type == UNTYPED for entity in entities)
        name.listed |= is_watched and not self._has_list
        self._odd["by spelling"] += self._has_list and name.listed and not is_watched
        self._odd["namesake"] += name.id is None and any(self.names.namesake_of(one, post) for one in entities)

    def _settle_names(self) -> None:
        for (key, _), name in self.names.unlisted.items():
            if forms := [(awkwardness(form), -n, form) for form, n in name.spellings.items() if name_key(form) == key]:
                name.name = min(forms)[-1]
        for name, tags in self._tagged_as.items():
            types = Counter(kind for _, kind in tags.elements())
            name.type = given_type(name) or max(types, key=types.__getitem__, default=WATCHED)
            if name.entry is None:
                name.name = min((awkwardness(word), -n, word) for (word, _), n in tags.items())[-1]

    def _join_untyped_names(self) -> None:
        """Earlier releases gave a watched name no type or id. It is the most named thing of its spelling."""
        unlisted = self.names.unlisted
        typed = [(key, name) for (key, kind), name in unlisted.items() if kind != WATCHED]
        for key, name in dict(sorted(typed, key=lambda pair: (pair[1].tally.posts("posts"), pair[1].type))).items():
            if watched := unlisted.get((key, WATCHED)):
                name.absorb(watched)
                unlisted[key, WATCHED] = name

    def _suggest(self) -> None:
        """The commonest fuller names of the same type. A name with an id is settled."""
        known = {(name.name, name.type) for name in self.ranked}
        full_names = FullNames(dict.fromkeys(name.name for name in self.ranked))
        for name in (name for name in self.ranked if name.id is None):
            fuller = (
                other
                for other in full_names.candidates(name.name)
                if name.type == WATCHED or (other, name.type) in known or (other, WATCHED) in known
                if name_key(other) != name_key(name.name) and is_short_for(name.name, other)
            )
            name.may_be = list(islice(fuller, SUGGESTIONS))

    def summary(self) -> str:
        days = " to ".join(map(in_words, sorted({min(self.days), max(self.days)}))) if self.days else ""
        return f"{several(self.posts, 'post')}, {several(len(self.ranked), 'name')}{', ' * bool(days)}{days}"

    def notes(self) -> Iterator[str]:
        """What a reader of the figures has to know."""
        odd, sums = self._odd, (name.tally for name in self.ranked)
        for part in filter(odd.get, ("picture", "text")):
            yield f"{_posts_have(odd[part])} a {part} that was never read; the tagged file's errors say why."
        if self.dates and odd["date"]:
            yield f"{_posts_have(odd['date'])} no date: counted in the totals, and in no period."
        if self.weights and odd["weight"]:
            yield f"{_posts_have(odd['weight'])} no value for {self.weights.column.name}: counted, with a weight of 0."
        boxes = int(sum(one[f"{kind}_posts"] - one[f"{kind}_measured"] for one in sums for kind in MEASURED.values()))
        if self.size_of and boxes:
            yield f"Sizes leave out {several(boxes, 'sighting')} in pictures that could not be opened."
        if odd["by spelling"]:
            yield (
                f"Listed names were matched by spelling alone {several(odd['by spelling'], 'time')}, which may count a "
                "namesake; tagging the posts with the list tells those apart."
            )
        if odd["namesake"]:
            times = several(odd["namesake"], "time")
            yield f"A name that is spelled like a listed one was taken for a namesake {times}, and not counted for it."
        if self.dates and self.days:
            yield self.dates.note()
