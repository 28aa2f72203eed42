"""Which name each entity counts for: by its id, by the user's lists, or by its spelling and type."""

from collections.abc import Iterable, Sequence

from ..processing.entities import Entity, Entry
from ..processing.names import fullest_by_type, is_acronym_of, is_short_for, name_key
from ..processing.type_words import listed_role
from .tagged_files import UNTYPED, TaggedFile, TaggedPost
from .tallies import WATCHED, Name

PERSON_TYPES = {"per", "person", "people"}


def _is_person(kind: str) -> bool:
    return kind.casefold() in PERSON_TYPES


def given_type(name: Name) -> str | None:
    return name.entry.type if name.entry and name.entry.type != WATCHED else None


def _the_one(names: Sequence[Name], kind: str) -> Name | None:
    """Entries that share a spelling are told apart by their types, or not at all."""
    if len(names) > 1:
        names = [name for name in names if listed_role(given_type(name) or "") == listed_role(kind)]
    return names[0] if len(names) == 1 else None


def _is_part_of_a_person(entity: Entity, name: Name, post: TaggedPost) -> bool:
    """`Ford` after `Doug Ford` is not the firm."""
    if not _is_person(entity.type) or listed_role(given_type(name) or "person") == "person":
        return False
    others = (one.word for one in post.entities if _is_person(one.type) and name_key(one.word) != name_key(entity.word))
    return any(is_short_for(entity.word, other) for other in others)


class Names:
    """`watched` are listed apart. `merged` only join spellings."""

    def __init__(self, file: TaggedFile, watched: Sequence[Entry], merged: Sequence[Entry]) -> None:
        self.unlisted: dict[tuple[str, str], Name] = {}  # by key and type
        self._by_id: dict[str, list[Name]] = {}
        self._by_spelling: dict[str, list[Name]] = {}
        for entry in watched:
            self._enter(entry, None, listed=True)
        for entry in merged:
            known = self._with_id(entry.id, "") or _the_one(self._by_spelling.get(name_key(entry.name), []), "")
            self._enter(entry, known if known and known.listed else None, listed=False)
        self._judged = self._judged_spellings(file, watched or merged)

    def _enter(self, entry: Entry, name: Name | None, listed: bool) -> None:
        if name is None:
            name = Name(entry.name, entry.type or WATCHED, entry.id, entry, listed)
            self._by_id.setdefault(entry.id, []).append(name)
        for key in set(map(name_key, entry.spellings)):
            if name not in (names := self._by_spelling.setdefault(key, [])):
                names.append(name)

    def _judged_spellings(self, file: TaggedFile, entries: Sequence[Entry]) -> set[str]:
        """For rows that do not list their namesakes: if they hold one of a list's ids, the tagger had that list."""
        ids = {entry.id for entry in entries}
        entities = (one for post in (file.posts() if ids else ()) if post.namesakes is None for one in post.entities)
        if any(entity.entry and entity.entry.id in ids for entity in entities):
            return {name_key(spelling) for entry in entries for spelling in entry.spellings}
        return set()

    def with_ids(self) -> Iterable[Name]:
        return (name for names in self._by_id.values() for name in names)

    def _with_id(self, id: str, kind: str) -> Name | None:
        """An entry that was given no id has its name for one."""
        names = self._by_id.get(id) or self._by_spelling.get(name_key(id), [])
        return _the_one(names, kind) or next(iter(self._by_id.get(id, ())), None)

    def namesake_of(self, entity: Entity, post: TaggedPost) -> list[Name]:
        """The names with the entity's spelling that the tagger said it is not."""
        names = [] if entity.entry else self._by_spelling.get(name_key(entity.word), [])
        if post.namesakes is None:
            return names if name_key(entity.word) in self._judged else []
        return [name for name in names if any(name is self._with_id(id, name.type) for id in post.namesakes)]

    def _known(self, entity: Entity, post: TaggedPost) -> Name | None:
        if entity.entry:
            if (name := self._with_id(entity.entry.id, entity.type)) is None:
                self._by_id[entity.entry.id] = [name := Name(entity.word, entity.type, entity.entry.id)]
            return name
        refused = self.namesake_of(entity, post)
        name = _the_one([n for n in self._by_spelling.get(name_key(entity.word), []) if n not in refused], entity.type)
        return None if name is None or _is_part_of_a_person(entity, name, post) else name

    def _spelled(self, word: str, kind: str) -> Name:
        if (key := (name_key(word), kind or WATCHED)) not in self.unlisted:
            self.unlisted[key] = Name(word, key[1])
        return self.unlisted[key]

    def of(self, post: TaggedPost) -> dict[Name, list[Entity]]:
        """Part of a person's name is that person, but part of another name is often another thing: South Sudan."""
        entities = sorted(post.entities, key=lambda entity: entity.type == UNTYPED)
        known = [self._known(entity, post) for entity in entities]
        words = [name.name if name and name.entry else one.word for one, name in zip(entities, known, strict=True)]
        fullest = fullest_by_type(words, [entity.type for entity in entities])
        full_names = {name_key(word): name for word, name in zip(words, known, strict=True) if name}
        found: dict[Name, list[Entity]] = {}
        written: dict[str, Name] = {}
        for entity, name, full in zip(entities, known, fullest, strict=True):
            word, kind = entity.word, entity.type
            if name is None and kind == UNTYPED:
                name = written.get(name_key(word))
            elif name is None and name_key(full) != name_key(word) and (_is_person(kind) or is_acronym_of(word, full)):
                name = full_names.get(name_key(full)) or self._spelled(full, kind)
            name = written[name_key(word)] = name or self._spelled(word, kind)
            found.setdefault(name, []).append(entity)
        return found
