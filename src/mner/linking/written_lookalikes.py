"""Tells a written name from other words that share its letters."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import regex

from .written_letters import Letters, key_of

SMALL_WORDS = frozenset({"the", "of", "and", "for", "in", "de", "la", "at", "on", "a", "to", "s"})
# What may stand before a surname, with a capital, and be no given name.
_TITLE = regex.compile(
    "mr|mrs|ms|miss|dr|prof|professor|sir|dame|lord|lady|rev|father|pope|king|queen|prince|princess|president|pres|"
    "minister|pm|chancellor|secretary|senator|sen|rep|governor|gov|mayor|judge|justice|general|gen|captain|coach|"
    "chief|officer|ceo|team|dear|hi|hey|hello|thanks|ask|vote|by|with|from"
)
MIN_LIKENESS, MIN_SLIP_LETTERS = 0.74, 4
DOUBTFUL, LETTERS_PER_SURE_SLIP = 0.95, 8
MIN_LETTERS_INSIDE, MIN_LETTERS_IN_CAPITALS, MIN_OTHER_WORD, LONG_NAME = 4, 6, 3, 8
_DENSE = regex.compile(r"[\p{Han}\p{Hangul}]")
_TAG = regex.compile(r"[#@_]|\w\.\p{L}{2}")
_INSIDE_A_PART = regex.compile(r"(?<=\p{Ll}|(?<!\p{Lu})\p{Lu})\p{Ll}|(?<=\p{Lu})\p{Lu}(?!\p{Ll}{2})|(?<=\p{N})\p{N}")
_NAME_LIKE = regex.compile(r"\p{Lu}[\p{L}\p{M}'’-]+")


def length_of(key: str) -> int:
    """A Chinese character or a Korean syllable tells as much as two letters."""
    return len(key) + len(_DENSE.findall(key))


def slip_likeness(key: str, words: Sequence[str], confidence: float) -> float:
    """0 unless the keys `words` may be a misreading of `key`. A line that was read with confidence has few slips."""
    read = "".join(words)
    if confidence >= DOUBTFUL and len(words) == 2:  # a first name that is right does not make Holm a slip for Holt
        rests = [(key.removeprefix(words[0]), words[1]), (key.removesuffix(words[1]), words[0])]
        if any(rest != key and not slip_likeness(rest, [word], confidence) for rest, word in rests):
            return 0
    if length_of(key) < MIN_SLIP_LETTERS or abs(len(read) - len(key)) > len(key) / 3:
        return 0
    likeness = SequenceMatcher(None, key, read, autojunk=False).ratio()
    slips = max(len(key), len(read)) - round(likeness * (len(key) + len(read)) / 2)
    if length_of(key) < LETTERS_PER_SURE_SLIP and (key in read or read in key):  # "for" is not Ford, nor "Apples" Apple
        is_long_enough = min(length_of(key), length_of(read)) > MIN_SLIP_LETTERS
        is_likely = is_long_enough and slips == 1 and (confidence < DOUBTFUL or key == f"{read}s")
    else:
        is_likely = confidence < DOUBTFUL or slips <= length_of(key) // LETTERS_PER_SURE_SLIP
    return likeness if is_likely and likeness >= MIN_LIKENESS else 0


def spelled_alike(name: str, other: str) -> bool:
    """Whether one may be the other, as OCR gives it on a line that it is sure of."""
    key, words = key_of(name), list(map(key_of, other.split()))
    return key == "".join(words) != "" or slip_likeness(key, words, 1) > 0


def _may_end_at(letters: Letters, at: int, outside: int, length: int) -> bool:
    """Whether a name may start or end just before the letter `at`, with `length` of that word's letters in it."""
    if not outside:
        return True
    number, place = letters.places[at]
    text = letters.words[number].text
    if not _INSIDE_A_PART.match(text, place):
        return length >= MIN_LETTERS_INSIDE - (text.lower() != text.upper())
    if _TAG.search(text):
        may_hold_it = (text.islower() or text.isupper()) and length >= MIN_LETTERS_INSIDE
    else:
        may_hold_it = text.isupper() and length >= MIN_LETTERS_IN_CAPITALS
    return may_hold_it and (outside >= MIN_OTHER_WORD or length >= LONG_NAME)


def stands_apart(letters: Letters, stretch: range) -> bool:
    """A name may be inside a hashtag, a handle, a domain or capitals that run together, but not a plain word."""
    numbers = letters.numbers(stretch)
    first, last = letters.spans[numbers[0]], letters.spans[numbers[-1]]
    head, tail = (
        range(stretch.start, min(first.stop, stretch.stop)),
        range(max(last.start, stretch.start), stretch.stop),
    )
    may_start = _may_end_at(letters, head.start, head.start - first.start, length_of(letters.key(head)))
    return may_start and _may_end_at(letters, tail.stop, last.stop - tail.stop, length_of(letters.key(tail)))


def neighbour(letters: Letters, number: int, side: int) -> str | None:
    """The word before (-1) or after (1) this one, if the two look like parts of one name."""
    left, right = sorted((number, number + side))
    if not letters.are_adjacent(left, right):
        return None
    first, second = letters.words[left].text, letters.words[right].text
    if not first[-1].isalpha() or not second[0].isalpha() or first.isupper() != second.isupper():
        return None
    row, other_row = letters.rows[number], letters.rows[number + side]
    is_running_text = any(word.text.islower() and word.text not in SMALL_WORDS for word in letters.rows[left])
    is_only_names = len(row) + (0 if row is other_row else len(other_row)) <= 3
    other = _NAME_LIKE.match(first.lstrip("\"'“‘(") if side < 0 else second)
    if not other or not (is_running_text or is_only_names) or other[0].casefold() in SMALL_WORDS:
        return None
    return None if side < 0 and _TITLE.fullmatch(other[0].casefold()) else other[0]
