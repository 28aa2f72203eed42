"""Finds the spellings of a catalogue in a text, and the entries that a name may stand for, whatever its size."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import regex

from ..processing.catalogues import Catalogue
from ..processing.entities import Entry
from ..processing.names import acronyms, name_key, name_words
from ..processing.text.words import LINE_BREAK, Words

MOST_HOLDERS = 40  # a word that more names hold points at none of them
MOST_CANDIDATES, MOST_WORDS, STEM = 8, 60, 4
_LEGAL_FORM = regex.compile(r"(?i)(?:,? (?:inc|ltd|llc|plc|corp|corporation|co|gmbh|ag|s\.?a|f\.?c)\.?| \(.*\))+$")
_AFFIX = regex.compile(r"(?i)^the | ?['’]s$")
_NOT_SPELT = regex.compile(r"[\W_]+")
_JOINERS = frozenset(("-", "'", "’", ".", "_", LINE_BREAK))  # may stand between words where the listed name has none
_KATAKANA = regex.compile(r"[\p{Katakana}ー]{2}")


class Spelling(NamedTuple):
    entry: Entry
    text: str


class Match(NamedTuple):
    """A listed spelling that stands in a text, from word `first` to word `last`."""

    first: int
    last: int
    listed: str


@lru_cache(maxsize=2**14)
def _letters(text: str) -> str:
    return _NOT_SPELT.sub("", name_key(text))


def bare_key(name: str) -> str:
    """The same for `Acme`, `Acme's`, `Acme, Inc.` and `The Acme Corporation`."""
    return name_key(_LEGAL_FORM.sub("", _AFFIX.sub("", " ".join(name.split()))) or name)


def _parts(name: str) -> set[str]:
    """What two forms of a name may share: a word, its stem, or the initials."""
    words = name_words(name)
    return {*words, *(f"{word[:STEM]}-" for word in words if len(word) >= STEM), *acronyms(name)}


def _spellings(entry: Entry) -> dict[str, None]:
    ways = ((text, text.replace(" & ", " and "), text.replace(" and ", " & ")) for text in entry.spellings)
    return dict.fromkeys(text for own in ways for text in own)


def _is_chance(written: str, listed: str) -> bool:
    """Plain words that only run together into a name, as "a corn" does."""
    return written.islower() and written.count(" ") > len(_NOT_SPELT.findall(listed))


def _cuts_a_word(text: str, at: int) -> bool:
    return at > 0 and _KATAKANA.fullmatch(text, at - 1, at + 1) is not None


class NameIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self._written: dict[str, dict[str, str]] = {}  # by their letters, then by their keys
        self._spelled: dict[str, list[Spelling]] = {}
        self._holders: dict[str, list[Spelling]] = {}
        for one in (Spelling(entry, text) for entry in catalogue for text in _spellings(entry)):
            for text in filter(_letters, (one.text, _LEGAL_FORM.sub("", one.text))):
                self._written.setdefault(_letters(text), {}).setdefault(name_key(text), text)
            for key in {name_key(one.text), bare_key(one.text)}:
                self._spelled.setdefault(key, []).append(one)
            for part in _parts(one.text) if one.entry.description else ():
                self._holders.setdefault(part, []).append(one)
        self._sorted = sorted(self._written)

    def _opens_a_name(self, letters: str) -> bool:
        at = bisect_left(self._sorted, letters)
        return at < len(self._sorted) and self._sorted[at].startswith(letters)

    def _matches_from(self, text: str, words: Words, first: int) -> Iterator[Match]:
        letters, marks, keys = "", set[str](), set[str]()
        for last in range(first, min(first + MOST_WORDS, len(words))):
            own = _letters(word := words.words[last])
            if not self._opens_a_name(letters := letters + own) or not letters:
                return
            marks |= set() if own or word in _JOINERS else {word}
            written = text[words.starts[first] : words.ends[last]]
            if letters in self._written and (key := name_key(written)) not in keys:
                keys.add(key)  # so that a mark ends a name only where it tells it from another, as in C++
                listed = self._written[letters].get(key)
                if listed and all(mark in listed for mark in marks) and not _is_chance(written, listed):
                    yield Match(first, last, listed)

    def matches(self, text: str, words: Words) -> list[Match]:
        return [
            one
            for first in range(len(words))
            for one in self._matches_from(text, words, first)
            if not (words.touches_url(first, one.last) or words.breaks_at(first, one.last))
            and not (_cuts_a_word(text, words.starts[first]) or _cuts_a_word(text, words.ends[one.last]))
        ]

    def candidates(self, name: str) -> list[Spelling]:
        """Each entry once, the closest first. One with no description is a candidate only by its own spellings."""
        shared = Counter[int]()
        near: dict[int, Spelling] = {}
        for part in sorted({name_key(name), *_parts(name)}):
            if len(holders := self._holders.get(part, ())) <= MOST_HOLDERS:
                shared.update({id(one): 1 / len(holders) + 1 for one in holders})
                near.update((id(one), one) for one in holders)
        spelled = [one for key in (name_key(name), bare_key(name)) for one in self._spelled.get(key, ())[:MOST_HOLDERS]]
        closest: dict[int, Spelling] = {}
        for one in (*spelled, *(near[at] for at, _ in shared.most_common(MOST_CANDIDATES))):
            closest.setdefault(id(one.entry), one)
        return list(closest.values())


_indexes: WeakKeyDictionary[Catalogue, NameIndex] = WeakKeyDictionary()


def index_of(catalogue: Catalogue) -> NameIndex:
    if catalogue not in _indexes:
        _indexes[catalogue] = NameIndex(catalogue)
    return _indexes[catalogue]
