"""Finds a name among the words written in a picture, through case, spacing, initials and OCR slips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, islice
from math import log
from typing import NamedTuple

import regex

from ..perception.ocr import WrittenWord
from ..processing.entities import Box
from .written_letters import Letters, around, key_of
from .written_lookalikes import (
    DOUBTFUL,
    SMALL_WORDS,
    length_of,
    neighbour,
    slip_likeness,
    spelled_alike,
    stands_apart,
)

__all__ = ["MATCH_FEATURES", "Match", "Writing", "around", "key_of", "spelled_alike"]

MAX_LETTERS, MAX_PARTS = 96, 8
MIN_INITIALS, MIN_PART_LETTERS, MIN_PART_LETTERS_WITH_SLIP = 3, 4, 6
MIN_SHARED_PAIRS, MAX_SHIFT = 0.4, 2  # of a name's pairs of letters, each so near its place
MATCH_FEATURES = tuple(
    f"written_{name}"
    for name in (
        "likeness",
        "share",
        "length",
        "confidence",
        "in_a_word",
        "line_share",
        "over_lines",
        "beyond",
        "capital",
    )
)
_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{Lm}\p{M}]+")


class Match(NamedTuple):
    boxes: tuple[Box, ...]  # one, or one for each line of a name that wraps in running text
    quality: float  # from 0 to 1: how sure it is that this is the name
    evidence: dict[str, float]

    @property
    def box(self) -> Box:
        return Box.around(*self.boxes)


class Form(NamedTuple):
    """A way to write a name."""

    key: str
    share: float = 1.0  # of the name
    before: tuple[str, ...] = ()  # the keys of the parts that it leaves out
    after: tuple[str, ...] = ()
    is_one_word: bool = False
    is_initials: bool = False


def _initials(parts: Sequence[str]) -> str:
    return key_of("".join(part[0] for part in parts if part.casefold() not in SMALL_WORDS))


def whole_form(name: str) -> Form | None:
    key = key_of(name)[:MAX_LETTERS]
    return Form(key, is_one_word=name.isalpha() and name.istitle()) if length_of(key) >= 2 else None


@lru_cache(maxsize=2**14)
def _forms(name: str) -> list[Form]:
    if (whole := whole_form(name)) is None:
        return []
    parts = _PART.findall(name)[:MAX_PARTS]
    keys = tuple(map(key_of, parts))
    forms = [Form(_initials(parts), 0.5, is_initials=True)] if len(_initials(parts)) >= MIN_INITIALS else []
    for first in range(len(parts)):
        for last in range(first, len(parts)):
            key = "".join(keys[first : last + 1])
            is_acronym = first == last and parts[first].isupper() and len(key) == MIN_INITIALS
            if (length_of(key) >= MIN_PART_LETTERS or is_acronym) and parts[last].casefold() not in SMALL_WORDS:
                share = min(len(key) / len(whole.key), 1)
                forms.append(Form(key, share, keys[:first], keys[last + 1 :], first == last, is_acronym))
    return list({form.key: form for form in (*forms, whole)}.values())


class Writing:
    """A picture's words, indexed so that each name costs little."""

    def __init__(self, words: Sequence[WrittenWord]) -> None:
        self.lines = [list(line) for _, line in groupby(words, lambda word: word.line)]
        self.letters = Letters(self.lines)
        self._line_lengths = {line[0].line: sum(len(word.text) for word in line) for line in self.lines}
        self._starts = {span.start: number for number, span in enumerate(self.letters.spans)}
        self._by_pair: dict[str, list[int]] = {}
        for at in range(len(self.letters.text) - 1):
            self._by_pair.setdefault(self.letters.text[at : at + 2], []).append(at)

    @cached_property
    def _by_initials(self) -> dict[str, list[range]]:
        found: dict[str, list[range]] = {}
        for number in (number for number, word in enumerate(self.letters.words) if word.text[0].isupper()):
            for run in islice(self.letters.runs_from(number, MAX_LETTERS), 2, MAX_PARTS):
                texts = [word.text for word in self.letters.words_in(run)]
                if all(text[0].isupper() or text in SMALL_WORDS for text in texts) and texts[-1][0].isupper():
                    found.setdefault(_initials(texts), []).append(run)
        return found

    def _is_of_another_name(self, form: Form, stretch: range) -> bool:
        """Where the rest of the name would be stands another name's part: Dana Whitfield, for Dana White."""
        numbers, rest = self.letters.numbers(stretch), form.before + form.after
        beside = [neighbour(self.letters, numbers[-1], 1)] if form.after else []
        if form.before and form.is_one_word:
            beside.append(neighbour(self.letters, numbers[0], -1))
        others = [key_of(word) for word in beside if word]
        return any(not any(part.startswith(other) for part in rest) for other in others)

    def likeness(self, form: Form, stretch: range) -> float:
        """1 if the stretch is that form of the name, less if it may be a misreading of it, or else 0."""
        read, words = self.letters.key(stretch), self.letters.words_in(stretch)
        confidence = min(word.confidence for word in words)
        if form.is_initials and all(word.text.islower() or word.text.istitle() for word in words):
            return 0
        if form.is_one_word and confidence >= DOUBTFUL and any(word.text.islower() for word in words[1:]):
            return 0
        if not stands_apart(self.letters, stretch) or self._is_of_another_name(form, stretch):
            return 0
        if read == form.key:
            return 1
        is_too_short = form.share < 1 and length_of(form.key) < MIN_PART_LETTERS_WITH_SLIP
        keys = [self.letters.key(self.letters.spans[number]) for number in self.letters.numbers(stretch)]
        return 0 if is_too_short else slip_likeness(form.key, keys, confidence)

    def _stretches(self, key: str) -> Iterator[range]:
        """Where the key stands, and the runs of words that have many of its pairs of letters in about their place."""
        yield from (range(*found.span()) for found in regex.finditer(regex.escape(key), self.letters.text))
        pairs = len(key) - 1
        votes = Counter(place - at for at in range(pairs) for place in self._by_pair.get(key[at : at + 2], ()))
        shifts = range(-MAX_SHIFT, MAX_SHIFT + 1)
        for start in sorted({start + shift for start in votes for shift in shifts} & self._starts.keys()):
            if sum(votes[start + shift] for shift in shifts) >= MIN_SHARED_PAIRS * pairs:
                runs = self.letters.runs_from(self._starts[start], len(key) * 4 // 3)
                yield from (run for run in runs if 3 * len(run) >= 2 * len(key) and self.letters.key(run) != key)

    def _match(self, stretch: range, likeness: float, share: float, length: int) -> Match:
        words, spans = self.letters.words_in(stretch), [self.letters.spans[at] for at in self.letters.numbers(stretch)]
        lines, read = {word.line for word in words}, length_of(self.letters.key(range(spans[0].start, spans[-1].stop)))
        is_inside = sum(map(len, spans)) > len(stretch)
        evidence = {
            "written_likeness": likeness,
            "written_share": share,
            "written_length": log(length),
            "written_confidence": min(word.confidence for word in words),
            "written_in_a_word": float(is_inside),
            "written_line_share": min(sum(map(len, spans)) / sum(self._line_lengths[line] for line in lines), 1),
            "written_over_lines": float(len(lines) > 1),
            "written_beyond": abs(read - length) / max(read, length),
            "written_capital": float(not words[0].text.islower()),
        }
        quality = likeness**3 * share**0.5 * min(length + 2, 7) / 7 * (0.8 if is_inside else 1)
        return Match(self.letters.boxes(stretch), quality, evidence)

    def find(self, name: str) -> list[Match]:
        """Every place where the name is written, the surest first, and of equals the largest."""
        found = [
            (stretch, self._match(stretch, likeness, form.share, length_of(form.key)))
            for form in _forms(name)
            for stretch in self._stretches(form.key)
            if (likeness := self.likeness(form, stretch))
        ]
        if name.isupper() and len(key_of(name)) >= MIN_INITIALS:
            found += [(run, self._match(run, 1, 0.5, len(name))) for run in self._by_initials.get(key_of(name), ())]
        kept, taken = [], set[int]()
        for stretch, match in sorted(found, key=lambda one: (-round(one[1].quality, 2), -one[1].box.area)):
            if taken.isdisjoint(stretch):
                kept.append(match)
                taken.update(stretch)
        return kept
