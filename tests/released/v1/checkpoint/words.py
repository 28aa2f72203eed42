"""The one word splitter, for training and inference alike.

It splits as finely as any corpus does, so "#NBA's" and "# NBA ' s" become the same words.
"""

import html
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

import regex

_URL_TAIL = r"[!#-;=?-~…]"
_URL = (
    rf"(?i:https?://{_URL_TAIL}*|\bwww\.[a-z0-9]{_URL_TAIL}*|\bht(?:tps?|t)?:?/?…"
    rf"|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}(?:com|org|net|gov|edu|co|ly|io|me|be|gl|tv)/{_URL_TAIL}+)"
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # scripts written without spaces
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"(?P<url>{_URL})"
    r"|(?P<escape>&(?:amp|lt|gt|quot|apos)\b(?: ?;)?|&#\d{2,6};)"
    rf"|{_LETTER}(?:(?!https?://){_LETTER}|[\p{{M}}--\p{{Variation_Selector}}]|[\u00ad\u200c\u200d](?={_LETTER}))*"
    r"|[^\s\p{Cc}\p{Cf}\p{Cs}\p{M}](?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*",
    regex.VERSION1,
)
_MARKERS = ("#", "@")


@dataclass
class Words:
    """A text's words, where each lies in the text, and which may bound an entity."""

    words: list[str] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    handles: set[int] = field(default_factory=set)  # the words that directly follow an @
    url_starts: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.words)

    def covering(self, start: int, end: int) -> tuple[int, int] | None:
        """The first and last word that a range of characters touches, leaving out a leading # or @."""
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end) - 1
        while first < last and self.words[first] in _MARKERS:
            first += 1
        return (first, last) if first <= last else None

    def is_aligned(self, start: int, end: int) -> bool:
        """Whether neither edge of a range of characters cuts through a word."""
        return all(bisect_left(self.starts, edge) == bisect_right(self.ends, edge) for edge in (start, end))

    def touches_url(self, first: int, last: int) -> bool:
        return bisect_left(self.url_starts, self.starts[first]) < bisect_left(self.url_starts, self.ends[last])


def split_words(text: str, keep_urls: bool = False) -> Words:
    """Runs of letters and digits are words, and so is every other visible character. Links are dropped."""
    result = Words()
    for found in _TOKEN.finditer(text):
        word, (start, end) = found[0], found.span()
        if found.lastgroup == "url":
            result.url_starts.append(start)
            if not keep_urls:
                continue
        elif found.lastgroup == "escape":
            word = html.unescape(word.rstrip(" ;") + ";") or "\ufffd"
        elif text[start - 1 : start] == "@" and (word[0].isalnum() or word[0] == "_"):
            result.handles.add(len(result))
        result.words.append(word)
        result.starts.append(start)
        result.ends.append(end)
    return result


def case_of(word: str) -> int:
    """1 lower case, 2 Capitalised, 3 UPPER CASE, 4 miXed, and 0 for a word with no case."""
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 4 if word.lower() != word else 0
