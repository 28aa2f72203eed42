"""Counts each name's posts. The file is read a post at a time, so only names are held."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..data.result_files import write_csv
from ..hub.storage import atomic
from ..processing.entities import Entity
from ..processing.names import awkwardness, fullest_by_type, is_acronym_of, name_key
from .aliases import Aliases, Target
from .tagged_files import UNTYPED, TaggedFile, TaggedPost

WATCHED = "watched"  # the type of a watched name that no post mentions
PERSON_TYPES = {"per", "person", "people"}
COLUMNS = ["name", "type", "posts", "seen", "spotted", "mentions", "variants"]


@dataclass(eq=False)
class Name:
    name: str
    type: str
    spellings: Counter[str] = field(default_factory=Counter)
    posts: int = 0
    seen: int = 0
    spotted: int = 0

    def variants(self) -> list[tuple[str, int]]:
        return [(form, count) for form, count in self.spellings.most_common() if form != self.name]

    def count(self, entities: list[Entity]) -> None:
        """`entities` are this name's in one post."""
        written = [entity for entity in entities if entity.type != UNTYPED]
        self.spellings.update(entity.word for entity in written)
        self.posts += bool(written)
        self.seen += any(entity.sightings for entity in written)
        self.spotted += len(written) < len(entities)


class Counts:
    def __init__(self, file: TaggedFile, aliases: Aliases) -> None:
        self._aliases, self._listed = aliases, {name_key(name): name for name, _ in aliases.values()}
        self._names: dict[tuple[str, str], Name] = {}  # by key and type
        self.posts = 0
        for post in file.posts():
            self.posts += 1
            for name, entities in self.names_in(post).items():
                name.count(entities)
        self._choose_spellings()
        self._join_watched_names()
        self.ranked = sorted(set(self._names.values()), key=lambda one: (-one.posts, -one.spotted, one.name, one.type))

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
                self._names[key, WATCHED] = name


def write_counts(path: Path, counts: Counts) -> None:
    rows = (
        vars(name) | {"mentions": name.spellings.total(), "variants": " | ".join(form for form, _ in name.variants())}
        for name in counts.ranked
    )
    with atomic(path) as draft:
        write_csv(draft, rows, COLUMNS, with_bom=True)  # without the mark, Excel garbles accents
