"""When two spellings are one name. Boxes, colours and counts all ask here, so that they agree."""

import html
from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

import regex

MOST_CANDIDATES = 32  # a short form that more names resemble stands for none of them
_ESCAPE = regex.compile(r"&#?\w{1,31};")
_ORNAMENT = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Cf}\p{Variation_Selector}`´ʼ]")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{M}+")
# Spaces and punctuation, but not what carries meaning: 5% and 5, C# and C, B&Q and BQ.
_UNSPOKEN = regex.compile(r"(?:[^\w\p{S}%#&]|_|#(?=\w))+")
_GAP = regex.compile(r"[\s_]+|(?<=\p{L})\.(?=\p{L})")
_GAP_IN_A_TAG = regex.compile(_GAP.pattern + r"|(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
_SEQUEL = regex.compile(r"\d+|[js]r|i{2,3}|iv")


def _plain(spelling: str) -> str:
    text = _ESCAPE.sub(lambda found: html.unescape(found[0]), spelling)
    return normalize("NFKC", _ORNAMENT.sub("", text).strip() or text)


def _part_of_a_number(marks: regex.Match[str]) -> str:
    """What tells 1.5 from 15, and .5 and -5 from 5."""
    before, after = marks.string[marks.start() - 1 : marks.start()], marks.string[marks.end() : marks.end() + 1]
    if not after.isdigit():
        return ""
    if before.isdigit():
        return marks[0].strip() or " "
    return marks[0][-1] if marks[0][-1] in ".-" and (not before or marks[0][:-1].isspace()) else ""


@lru_cache(maxsize=2**14)
def name_key(spelling: str) -> str:
    """The same for `Pelé Neto`, `#PeleNeto` and `pele-neto`."""
    text = _ACCENT.sub("", normalize("NFKD", _plain(spelling).casefold()))
    return normalize("NFC", _UNSPOKEN.sub(_part_of_a_number, text) or text)


def _written_words(spelling: str) -> list[str]:
    text = _plain(spelling)
    gap = _GAP if " " in text else _GAP_IN_A_TAG  # a span leaves out its # or @
    return [word for word in gap.split(text) if regex.search(r"\w", word)]


@lru_cache(maxsize=2**14)
def name_words(spelling: str) -> tuple[str, ...]:
    """The key of each word, also where a hashtag or a handle runs them together."""
    return tuple(map(name_key, _written_words(spelling)))


def awkwardness(spelling: str) -> tuple[bool, ...]:
    """Sorts the spellings of one name: words before a hashtag or a handle, and capitals before none."""
    return "#" in spelling[:-1] or "@" in spelling, len(spelling.split()) < 2, spelling.islower()


def _initial(word: str) -> str:
    """A digit or a Chinese character is no initial: 5 is not short for 50."""
    return word[0] if word[0].islower() else word


@lru_cache(maxsize=2**14)
def acronyms(full: str) -> frozenset[str]:
    """The initials of all its words, and of those that have a capital."""
    words = _written_words(full)
    choices = (words, [word for word in words if not word.islower()])
    return frozenset("".join(_initial(name_key(word)) for word in kept) for kept in choices if len(kept) > 1)


def is_acronym_of(short: str, full: str) -> bool:
    """`BoE` for `Bank of England`. It takes capitals, so `it` is not `Ink Trade`."""
    key = name_key(short)
    return key in acronyms(full) and key != name_key(full) and sum(map(str.isupper, short)) > 1


def _leaves_out_words(words: Sequence[str], full: Sequence[str]) -> bool:
    if len(full) == len(words) + 1 > 2 and full[:-1] == words and _SEQUEL.fullmatch(full[-1]):
        return False  # a father and his son, or a film and the next
    rest, is_spelled = iter(full), any(len(word) > 1 for word in words)
    return is_spelled and all(any(word in (other, _initial(other)) for other in rest) for word in words)


def _readings(short: str) -> set[tuple[str, ...]]:
    """`MacLeod` may be two words or one."""
    return {name_words(short), (name_key(short),)}


def is_short_for(short: str, full: str) -> bool:
    """`Hopper`, `Grace`, `G. Hopper` and `GBH` are short for `Grace B. Hopper`. This holds only within one post."""
    return any(_leaves_out_words(words, name_words(full)) for words in _readings(short)) or is_acronym_of(short, full)


def same_name(name: str, other: str) -> bool:
    """Whether two names of one post could mean one thing: the same spelling, or one short for the other."""
    return name_key(name) == name_key(other) or is_short_for(name, other) or is_short_for(other, name)


class FullNames:
    """Names, indexed so that a short form is compared with few of them."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._holders: dict[str, list[str]] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        for part in {*name_words(name), *map(_initial, name_words(name)), *acronyms(name)}:
            self._holders.setdefault(part, []).append(name)

    def candidates(self, short: str) -> list[str]:
        """Those that `short` may stand for, the first added first. Past MOST_CANDIDATES the list is not complete."""
        readings = sorted(filter(None, _readings(short)))
        rarest = (min((self._holders.get(word, []) for word in words), key=len) for words in readings)
        return list(dict.fromkeys(name for names in rarest for name in names[: MOST_CANDIDATES + 1]))


def fullest_names(names: list[str]) -> list[str]:
    """For each name of one post and one type, the name that it stands for.

    `Hopper` stands for `Grace Hopper`, unless the post also names `Dennis Hopper`: then it stands for itself.
    """
    spellings: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (-len(name_words(name)), *awkwardness(name))):
        spellings.setdefault(name_key(name), name)
    full_names, fullest = FullNames(), {}  # those that are short for no other
    for key, name in sorted(spellings.items(), key=lambda item: -len(item[0])):
        candidates = full_names.candidates(name)
        fuller = [other for other in candidates if is_short_for(name, other)]
        fullest[key] = fuller[0] if len(fuller) == 1 and len(candidates) <= MOST_CANDIDATES else name
        if not fuller:
            full_names.add(name)
    return [fullest[name_key(name)] for name in names]


def fullest_by_type(names: Sequence[str], types: Sequence[str]) -> list[str]:
    """`fullest_names` for all the names of one post. A name never stands for one of another type."""
    groups: dict[str, list[str]] = {}
    for name, kind in zip(names, types, strict=True):
        groups.setdefault(kind, []).append(name)
    fullest = {kind: iter(fullest_names(group)) for kind, group in groups.items()}
    return [next(fullest[kind]) for kind in types]
