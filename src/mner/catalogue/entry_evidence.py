"""Whether a name in a text means an entry or a namesake: by its form, its type and its context."""

from collections.abc import Mapping, Set
from difflib import SequenceMatcher
from functools import lru_cache
from math import log1p
from typing import NamedTuple

import regex

from ..processing.entities import Entry
from ..processing.names import is_acronym_of, name_key, name_words
from .name_index import Spelling, bare_key
from .vocabulary import Vocabulary

DESCRIPTION_CHARACTERS, MIN_LIKENESS = 400, 0.7
Evidence = dict[str, float]
_QUALIFIER = regex.compile(r", | \(|/")
_WORD = regex.compile(r"\w+")


class TypedSpan(NamedTuple):
    start: int
    end: int
    word: str
    role: str | None  # of the reader's type

    @property
    def key(self) -> tuple[str, str | None]:
        """Mentions of one text that have the same mean the same."""
        return name_key(self.word), self.role


def words_of(text: str) -> set[str]:
    return set(map(name_key, set(_WORD.findall(text))))


def is_spelled(word: str, listed: str) -> bool:
    return name_key(word) == name_key(listed) or bare_key(word) == bare_key(listed)


@lru_cache(maxsize=2**12)
def what_it_is(entry: Entry) -> str:
    """Its description without its name, which every namesake shares."""
    own, text = set(name_words(entry.name)), (entry.description or "")[:DESCRIPTION_CHARACTERS]
    return " ".join(_WORD.sub(lambda word: word[0] * (name_key(word[0]) not in own), text).split())


def _least_likeness(words: list[str], others: list[str]) -> float:
    """Of the words that `others` lack, to those that `others` have in their place."""
    spare = [other for other in others if other not in words] or [""]
    return min(max(SequenceMatcher(None, one, other).ratio() for other in spare) for one in words if one not in others)


def _words(name: str) -> list[str]:
    return [word for word in name_words(name) if word != "the"] or [name_key(name)]


def form_evidence(mention: TypedSpan, listed: Spelling, in_text: Set[str], vocabulary: Vocabulary) -> Evidence | None:
    """Each pair has one form: the same, "Davie" for "Davie, Florida", initials, a part, more, or only alike.

    None for two names that each have a word of their own, as two clubs of one city do, and for a person who has the
    listed word as one of their names.
    """
    word, head = mention.word, _QUALIFIER.split(listed.text)[0] or listed.text
    own, main, full = _words(word), _words(head), _words(listed.text)
    is_spelled_out = is_acronym_of(listed.text, word) and word in (listed.entry.description or "")
    forms = {
        "same": is_spelled(word, listed.text),
        "unqualified": bare_key(word) == bare_key(head),
        "initials": is_acronym_of(word, head) or is_acronym_of(word, listed.text) or is_spelled_out,
        "part": set(own) <= set(full),
        "more": set(main) <= set(own),
        "alike": True,
    }
    form, is_person = next(name for name, holds in forms.items() if holds), mention.role == "person"
    evidence: Evidence = {"any": 1, form: 1, f"{form}_of_several_words": min(len(own), len(main)) > 1}
    if form == "same":
        return evidence
    if form == "more" and len(main) == 1 and is_person:
        return None
    missing = [one for one in full if one not in own and len(one) > 2]
    evidence |= {"known": min(vocabulary.as_names(word)), f"{form}_of_a_person": is_person}
    if form == "alike":
        likeness = {"own_likeness": _least_likeness(own, full), "listed_likeness": _least_likeness(main, own)}
        if min(len(own), len(main)) < 2 or max(likeness.values()) < MIN_LIKENESS:
            return None
        evidence |= likeness
    elif form != "more":
        evidence["rest_in_text"] = sum(one in in_text for one in missing) / max(len(missing), 1)
    if form == "part":
        evidence |= {
            "last": own[-1] == main[-1],
            "first": own[0] == main[0],
            "surname": is_person and own[-1] == main[-1],
        }
    return evidence | {"missing": log1p(len(missing)) * (form in ("part", "alike"))}


def type_evidence(mention: TypedSpan, roles: Mapping[str, float]) -> Evidence:
    """`roles` says what the entry is. Types that agree give no evidence."""
    if not roles or mention.role is None:
        return {"no_type": 1}
    person, place = roles.get("person", 0), roles.get("place", 0)
    if mention.role == "person":
        return {"person_or_not": 1 - person}
    if mention.role == "place":
        return {"person_or_not": person, "place_or_not": 1 - person - place}
    other = roles.get("thing" if mention.role == "organization" else "organization", 0)
    return {"person_or_not": person, "listed_as_place": place, "organization_or_thing": other}


def shared_words(entry: Entry, mention: TypedSpan, in_text: Set[str], vocabulary: Vocabulary) -> float:
    """Of the description and the text. A rare word counts more."""
    shared = {word for word in words_of(what_it_is(entry)) if len(word) > 3 and word in in_text}
    return log1p(sum(1 - vocabulary.as_words(word)[0] for word in sorted(shared - set(name_words(mention.word)))))
