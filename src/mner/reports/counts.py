"""Counts each name's posts. The file is read a post at a time, so only names are held."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ..data.result_files import write_csv
from ..processing.entities import Entity
from ..processing.names import FullNames, awkwardness, fullest_by_type, is_acronym_of, is_short_for, name_key
from .aliases import Aliases, Target
from .tagged_files import UNTYPED, TaggedFile, TaggedPost

WATCHED = "watched"  # the type of a watched name that no post mentions
PERSON_TYPES = {"per", "person", "people"}
COLUMNS = [
    "name",
    "type",
    "posts",
    "seen",
    "spotted",
    "mentions",
    "variants",
    "only_named",
    "unread",
    "only_seen",
    "may_be",
]
SUGGESTIONS = 3
_ABOUT_A_PICTURE = re.compile(r"\bimage\b")


@dataclass(eq=False)
class Name:
    name: str
    type: str
    spellings: Counter[str] = field(default_factory=Counter)
    posts: int = 0  # whose text names it
    seen: int = 0  # those of `posts` whose pictures show it
    unread: int = 0  # those of the other `posts` that have a picture that was never read
    only_seen: int = 0
    spotted: int = 0  # by the watch list, whether or not the text names it
    may_be: list[str] = field(default_factory=list)

    @property
    def only_named(self) -> int:
        return self.posts - self.seen - self.unread

    @property
    def total(self) -> int:
        return self.posts + self.only_seen

    def variants(self) -> list[tuple[str, int]]:
        return [(form, count) for form, count in self.spellings.most_common() if form != self.name]

    def count(self, entities: list[Entity], has_error: bool) -> None:
        """`entities` are this name's in one post."""
        is_named = any(entity.source == "text" for entity in entities)
        is_seen = any(entity.sightings for entity in entities)
        self.spellings.update(entity.word for entity in entities if entity.type != UNTYPED)
        self.posts += is_named
        self.seen += is_named and is_seen
        self.unread += is_named and not is_seen and has_error
        self.only_seen += not is_named
        self.spotted += any(entity.type == UNTYPED for entity in entities)


class Counts:
    def __init__(self, file: TaggedFile, aliases: Aliases) -> None:
        self._aliases, self._listed = aliases, {name_key(name): name for name, _ in aliases.values()}
        self._names: dict[tuple[str, str], Name] = {}  # by key and type
        self.posts, self._errors = 0, Counter[str]()
        for post in file.posts():
            self.posts += 1
            if post.error:
                self._errors["a picture" if _ABOUT_A_PICTURE.search(post.error) else "a text"] += 1
            for name, entities in self.names_in(post).items():
                name.count(entities, bool(post.error))
        self._choose_spellings()
        self._join_watched_names()
        self.ranked = sorted(set(self._names.values()), key=lambda one: (-one.total, -one.posts, one.name, one.type))
        self._suggest()

    def summary(self) -> str:
        names = len(self.ranked)
        return f"{self.posts:,} post{'s' * (self.posts != 1)}, {names:,} name{'s' * (names != 1)}"

    def unread_notes(self) -> list[str]:
        return [
            f"{posts:,} {'post has' if posts == 1 else 'posts have'} {part} that was never read; "
            "the tagged file's errors say why."
            for part, posts in sorted(self._errors.items())
        ]

    def _target(self, entity: Entity) -> tuple[str, str]:
        name, kind = self._aliases.get(name_key(entity.word), Target(entity.word, None))
        return name, (kind if kind != WATCHED else None) or entity.type

    def _joins(self, short: str, full: str, kind: str) -> bool:
        """Part of a person's name is that person, but part of another name is often another thing: South Sudan."""
        return name_key(short) not in self._listed and (kind.casefold() in PERSON_TYPES or is_acronym_of(short, full))

    def _name(self, word: str, kind: str) -> Name:
        key, kind = name_key(word), kind or WATCHED
        if (key, kind) not in self._names:
            self._names[key, kind] = Name(self._listed.get(key, word), kind)
        return self._names[key, kind]

    def names_in(self, post: TaggedPost) -> dict[Name, list[Entity]]:
        """The post's entities, by the name that each counts for."""
        entities = sorted(post.entities, key=lambda entity: entity.type == UNTYPED)
        targets = list(map(self._target, entities))
        fullest = fullest_by_type([word for word, _ in targets], [kind for _, kind in targets])
        found: dict[Name, list[Entity]] = {}
        written: dict[str, Name] = {}
        for entity, (word, kind), full in zip(entities, targets, fullest, strict=True):
            if kind == UNTYPED:
                name = written.get(name_key(word)) or self._name(word, kind)
            else:
                name = written[name_key(word)] = self._name(full if self._joins(word, full, kind) else word, kind)
            found.setdefault(name, []).append(entity)
        return found

    def _choose_spellings(self) -> None:
        for (key, _), name in self._names.items():
            forms = [(awkwardness(form), -n, form) for form, n in name.spellings.items() if name_key(form) == key]
            if forms and key not in self._listed:
                name.name = min(forms)[-1]

    def _join_watched_names(self) -> None:
        """A watched name has no type. Where its post does not name it, it is the most named thing of its spelling."""
        typed = [(key, name) for (key, kind), name in self._names.items() if kind != WATCHED]
        commonest = dict(sorted(typed, key=lambda pair: (pair[1].posts, pair[1].type)))
        for key, name in commonest.items():
            if watched := self._names.get((key, WATCHED)):
                name.spotted += watched.spotted
                name.only_seen += watched.only_seen
                self._names[key, WATCHED] = name

    def _suggest(self) -> None:
        """The commonest fuller names of the same type. A name in the user's list is settled."""
        known = {(name.name, name.type) for name in self.ranked}
        full_names = FullNames(dict.fromkeys(name.name for name in self.ranked))
        for name in (name for name in self.ranked if name_key(name.name) not in self._listed):
            fuller = (
                other
                for other in full_names.candidates(name.name)
                if name.type == WATCHED or (other, name.type) in known or (other, WATCHED) in known
                if name_key(other) != name_key(name.name) and is_short_for(name.name, other)
            )
            name.may_be = list(islice(fuller, SUGGESTIONS))


def _row(name: Name) -> dict[str, object]:
    lists = {"variants": " | ".join(form for form, _ in name.variants()), "may_be": " | ".join(name.may_be)}
    return vars(name) | lists | {"mentions": name.spellings.total(), "only_named": name.only_named}


def write_counts(path: Path, counts: Counts) -> None:
    write_csv(path, map(_row, counts.ranked), COLUMNS, with_bom=True)  # without the mark, Excel garbles accents
