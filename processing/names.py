"""When two spellings are one name. Boxes, colours and counts all ask here, so that they agree."""

import html
from functools import lru_cache
from unicodedata import normalize

import regex

# Spaces and punctuation, but not what carries meaning: 1.5 and 15, .5 and 5, 5% and 5, C# and C, M&S and MS.
_UNSPOKEN = regex.compile(
    r"(?<=\d)[^\w\p{S}%#&](?!\d)|(?<!\d)(?!(?<!\w)\.\d)[^\w\p{S}%#&]|#(?=\w)|[_\p{Cf}\uFE0F]|(?<=\p{Latin})\p{M}+"
)
_GAP = regex.compile(r"[\s_]+|(?<=\p{L})\.(?=\p{L})|(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")


def name_key(spelling: str) -> str:
    """The same for `Pelé Neto`, `#PeleNeto` and `pele-neto`."""
    text = normalize("NFKD", normalize("NFKC", html.unescape(spelling)).casefold())
    return normalize("NFC", _UNSPOKEN.sub("", text) or text)


@lru_cache(maxsize=2**14)
def name_words(spelling: str) -> tuple[str, ...]:
    """The key of each word, also where a hashtag or a handle runs them together."""
    return tuple(name_key(word) for word in _GAP.split(html.unescape(spelling)) if regex.search(r"\w", word))


def is_short_for(short: str, full: str) -> bool:
    """`Hopper`, `Grace` and `G. Hopper` are short for `Grace B. Hopper`. This holds only within one post."""
    words, rest = name_words(short), iter(name_words(full))
    is_spelled = any(len(word) > 1 for word in words)
    return is_spelled and all(any(word in (other, other[0]) for other in rest) for word in words)


def same_name(name: str, other: str) -> bool:
    """Whether two names of one post could mean one thing: the same spelling, or one short for the other."""
    return name_key(name) == name_key(other) or is_short_for(name, other) or is_short_for(other, name)


def fullest_names(names: list[str]) -> list[str]:
    """For each name of one post and one type, the name that it stands for.

    `Trump` stands for `Donald Trump`, unless the post also names `Melania Trump`: then it stands for itself.
    """
    spellings: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (-len(name_words(name)), -len(name))):
        spellings.setdefault(name_key(name), name)
    holders: dict[str, list[str]] = {}  # by each of their words, the names that are short for no other
    fullest = {}
    for key, name in sorted(spellings.items(), key=lambda item: -len(item[0])):
        candidates = min((holders.get(word, []) for word in name_words(name) if len(word) > 1), key=len, default=[])
        fuller = [other for other in candidates if is_short_for(name, other)]
        fullest[key] = fuller[0] if len(fuller) == 1 else name
        for word in () if fuller else set(name_words(name)):
            holders.setdefault(word, []).append(name)
    return [fullest[name_key(name)] for name in names]
