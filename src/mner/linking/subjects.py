"""The things to look for: what a post names, perhaps several times, and what only a list or the picture does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

import regex
from torch import Tensor

from ..processing.entities import Entry
from ..processing.names import fullest_names, name_key
from ..processing.queries import VISUAL_PROMPTS

ROLES = ("person", "organization", "place", "thing")
FEATURES = (
    *("named", "named_in_role", "people_named", "alone_in_role", "first", "first_in_role", "repeated"),
    *("handle", "hashtag", "retweeted", "unmentioned", "name_words", "after_source_mark", "after_short_word"),
    *("listed", "list_size", "well_known"),
    *(f"role_{role}" for role in ROLES),
)
_SOURCE_MARK = regex.compile(r"(?: [-|–—] |\bvia @?)$")
_LOWER_WORD = regex.compile(r"\b\p{Ll}{2,4} [@#]?$")
_HAS_LATIN = regex.compile(r"[\p{Latin}0-9]")


class Mention(NamedTuple):
    name: str
    start: int
    role: str
    prompt: str  # its type's visual prompt


@dataclass(eq=False)
class Subject:
    """A person's name goes to the written-name cue and to no other."""

    name: str
    role: str
    prompt: str
    mentions: list[int] = field(default_factory=list)  # none for a name that is not taken from the text
    evidence: dict[str, float] = field(default_factory=dict)  # what holds for all its candidates
    other_spellings: tuple[str, ...] = ()
    entry: Entry | None = None  # the catalogue's
    vector: Tensor | None = None  # of its name, where a list has that ready
    examples: Tensor | None = None  # the joined vector of its entry's example images
    type: str | None = None  # with the next, set for a name that was read in the picture and is on no list
    reader_score: float | None = None

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.name, *self.other_spellings

    @property
    def is_person(self) -> bool:
        return self.role == "person"

    @property
    def has_looks(self) -> bool:
        """Whether its name is compared with pixels. The image models read English, and guess at other scripts."""
        is_plain = self.reader_score is None and self.examples is None
        return is_plain and not self.is_person and _HAS_LATIN.search(self.name) is not None


def _own_evidence(name: str, role: str) -> dict[str, float]:
    return {f"role_{role}": 1.0, "name_words": 0 if role == "person" else log(1 + len(name.split()))}


def unmentioned(name: str, role: str) -> Subject:
    """A name that is not taken from the text. If it is a person's, only writing can place it."""
    prompt = VISUAL_PROMPTS[{"organization": "ORG", "place": "LOC"}.get(role, "MISC")]
    return Subject(name, role, prompt, evidence=_own_evidence(name, role) | {"unmentioned": 1.0})


def subjects_of(text: str, mentions: Sequence[Mention]) -> list[Subject]:
    """A person's name and its parts are one subject. Other names are one only if they are spelled alike."""
    people, found = iter(fullest_names([one.name for one in mentions if one.role == "person"])), dict[object, Subject]()
    for at, (name, _, role, prompt) in enumerate(mentions):
        name = next(people) if role == "person" else name
        found.setdefault((role, name_key(name)), Subject(name, role, prompt)).mentions.append(at)
    subjects, seen = list(found.values()), set[str]()
    in_role = Counter(subject.role for subject in subjects)
    for number, subject in enumerate(subjects):
        start = mentions[subject.mentions[0]].start
        before = text[max(start - 8, 0) : start]
        subject.evidence = _own_evidence(subject.name, subject.role) | {
            "named": log(1 + len(subjects)),
            "named_in_role": log(1 + in_role[subject.role]),
            "people_named": log(1 + in_role["person"]),
            "alone_in_role": in_role[subject.role] == 1,
            "first": number == 0,
            "first_in_role": subject.role not in seen,
            "repeated": len(subject.mentions) > 1,
            "handle": before.endswith("@"),
            "hashtag": before.endswith("#"),
            "retweeted": before.upper().endswith("RT @"),
            "after_source_mark": _SOURCE_MARK.search(before) is not None,
            "after_short_word": _LOWER_WORD.search(before) is not None,
        }
        seen.add(subject.role)
    return subjects
