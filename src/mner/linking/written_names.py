"""Finds a name among the words written in a picture, through case, spacing, initials and OCR slips."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby
from math import log
from typing import NamedTuple

import regex

from ..perception.ocr import WrittenWord
from ..processing.entities import Box
from ..processing.names import name_key

MAX_RUN_LETTERS, MAX_RUN_LINES, MAX_PARTS, MAX_MATCHES = 48, 3, 8, 12
MIN_LIKENESS = 0.74
MIN_SLIP_LETTERS, MIN_PART_LETTERS = 4, 4
SMALL_WORDS = frozenset({"the", "of", "and", "for", "in", "de", "la", "at", "on", "a", "to", "s"})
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
_NOT_LETTER = regex.compile(r"[^\p{L}\p{N}]")
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}]")
_LOOKALIKES = str.maketrans("01l", "oii")


class Run(NamedTuple):
    """Words that follow one another, on a line or down a block of lines."""

    key: str
    words: tuple[WrittenWord, ...]


class Match(NamedTuple):
    box: Box
    quality: float  # from 0 to 1: how sure it is that this is the name
    evidence: dict[str, float]


def key_of(text: str) -> str:
    """A name's key, less what OCR reads badly: signs, and the difference between letters that look alike."""
    return _NOT_LETTER.sub("", name_key(text)).translate(_LOOKALIKES)


def _length(key: str) -> int:
    """A Chinese character or a Korean syllable tells as much as two letters."""
    return len(key) + len(_DENSE.findall(key))


def _pairs(key: str) -> set[str]:
    return {key[at : at + 2] for at in range(max(len(key) - 1, 1))}


def around(words: Sequence[WrittenWord]) -> Box:
    return Box.around(*(word.box for word in words))


def _is_next_line(upper: Box, lower: Box) -> bool:
    height = max(upper[3] - upper[1], lower[3] - lower[1])
    is_below = lower[1] + lower[3] > upper[1] + upper[3] + height / 2 and lower[1] - upper[3] < height
    return is_below and lower[0] < upper[2] and upper[0] < lower[2]


def _initials(parts: Sequence[str]) -> str:
    return key_of("".join(part[0] for part in parts if part.casefold() not in SMALL_WORDS))


@lru_cache(maxsize=2**14)
def _forms(name: str) -> dict[str, float]:
    """The ways to write a name, each with the share of the name that it holds."""
    parts, whole = _PART.findall(name)[:MAX_PARTS], key_of(name)[:MAX_RUN_LETTERS]
    forms = {_initials(parts): 0.5} if len(_initials(parts)) >= 3 else {}
    for first in range(len(parts)):
        for last in range(first, len(parts)):
            key = key_of("".join(parts[first : last + 1]))
            is_acronym = first == last and parts[first].isupper() and len(key) == 3
            if (_length(key) >= MIN_PART_LETTERS or is_acronym) and parts[last].casefold() not in SMALL_WORDS:
                forms[key] = min(len(key) / len(whole), 1)
    return forms | ({whole: 1.0} if _length(whole) >= 2 else {})


class Writing:
    """A picture's words, indexed so that each name costs little."""

    def __init__(self, words: Sequence[WrittenWord]) -> None:
        self.lines = [list(line) for _, line in groupby(words, lambda word: word.line)]
        self.runs = list(self._all_runs())
        self.by_pair: dict[str, list[int]] = {}
        self.by_initials: dict[str, list[Run]] = {}
        for at, run in enumerate(self.runs):
            for pair in _pairs(run.key):
                self.by_pair.setdefault(pair, []).append(at)
            if len(run.words) >= 3 and all(word.text[:1].isupper() for word in (run.words[0], run.words[-1])):
                self.by_initials.setdefault(_initials([word.text for word in run.words]), []).append(run)

    def _all_runs(self) -> Iterator[Run]:
        boxes = list(map(around, self.lines))
        keyed = [[(word, key) for word in line if (key := key_of(word.text))] for line in self.lines]
        for number, line in enumerate(keyed):
            block, last = list(line), number
            for _ in range(MAX_RUN_LINES - 1):
                below = (at for at in range(last + 1, len(boxes)) if _is_next_line(boxes[last], boxes[at]))
                if (following := next(below, None)) is not None:
                    block, last = block + keyed[following], following
            for first in range(len(line)):
                run = Run("", ())
                for word, key in block[first:]:
                    if len(run.key) < MAX_RUN_LETTERS:
                        yield (run := Run(run.key + key, (*run.words, word)))

    def _match(self, run: Run, likeness: float, share: float, length: int, inside: slice | None = None) -> Match:
        box, lines = around(run.words), {word.line for word in run.words}
        if inside is not None:
            step = (box[2] - box[0]) / len(run.key)
            box = Box(box[0] + step * inside.start, box[1], box[0] + step * inside.stop, box[3])
        on_lines = sum(len(word.text) for line in self.lines if line[0].line in lines for word in line)
        evidence = {
            "written_likeness": likeness,
            "written_share": share,
            "written_length": log(length),
            "written_confidence": min(word.confidence for word in run.words),
            "written_in_a_word": float(inside is not None),
            "written_line_share": min(len(run.key) / on_lines, 1),
            "written_over_lines": float(len(lines) > 1),
            "written_beyond": abs(_length(run.key) - length) / max(_length(run.key), length),
            "written_capital": float(not run.words[0].text.islower()),
        }
        return Match(box, likeness**3 * share**0.5 * min(length + 2, 7) / 7 * (0.8 if inside else 1), evidence)

    def _matches(self, form: str, share: float) -> Iterator[Match]:
        pairs, length = _pairs(form), _length(form)
        for at, common in Counter(at for pair in pairs for at in self.by_pair.get(pair, ())).items():
            run = self.runs[at]
            if 5 * common < 2 * len(pairs):
                continue
            if run.key == form:
                yield self._match(run, 1, share, length)
            elif len(run.words) == 1 and length >= MIN_PART_LETTERS + (share < 1) and form in run.key:
                start = run.key.index(form)
                yield self._match(run, 1, share, length, slice(start, start + len(form)))
            elif length >= MIN_SLIP_LETTERS + 2 * (share < 1) and abs(len(run.key) - len(form)) <= len(form) / 3:
                likeness = SequenceMatcher(None, form, run.key, autojunk=False).ratio()
                if likeness >= MIN_LIKENESS:
                    yield self._match(run, likeness, share, length)

    def find(self, name: str) -> list[Match]:
        """The places where the name is written, the surest first, and of equals the largest."""
        found = [match for form, share in _forms(name).items() for match in self._matches(form, share)]
        if name.isupper():
            found += [self._match(run, 1, 0.5, len(name)) for run in self.by_initials.get(key_of(name), ())]
        kept: list[Match] = []
        for match in sorted(found, key=lambda match: (-round(match.quality, 2), -match.box.area)):
            shared = (max(match.box.share_inside(other.box), other.box.share_inside(match.box)) for other in kept)
            if len(kept) < MAX_MATCHES and max(shared, default=0) < 0.5:
                kept.append(match)
        return kept
