"""The one word splitter, for training and inference alike.

It splits as finely as any corpus does, so "#NBA's" and "# NBA ' s" become the same words.
"""

import html
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from .plain_text import plain_text

_URL_TAIL = r"[!#-;=?-~…]"
_URL = (
    rf"(?i:https?://{_URL_TAIL}*|\bwww\.[a-z0-9]{_URL_TAIL}*|\bht(?:tps?|t)?:?/?…"
    rf"|(?<![\w.@-])(?:[a-z0-9-]{{1,63}}\.){{1,4}}(?:com|org|net|gov|edu|co|ly|io|me|be|gl|tv)/{_URL_TAIL}+)"
)
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # scripts written without spaces
# Korean has spaces, but its particles are joined to the name. The marks that lengthen or repeat a kana have no script.
_BY_CHARACTER = rf"{UNSPACED}\p{{Hangul}}ー〆ｰﾞﾟ"
_MARKERS = ("#", "@")
LINE_BREAK = "\n"
MIN_WORDS_IN_ONE_CASE = 3


def token_pattern(by_character: str, line_break: str = "") -> regex.Pattern[str]:
    letter = rf"[[\p{{L}}\p{{N}}_]--[{by_character}]]"
    return regex.compile(
        rf"(?P<url>{_URL}){line_break}"
        r"|(?P<escape>&(?:amp|lt|gt|quot|apos)\b(?: ?;)?|&#\d{2,6};)"
        rf"|{letter}(?:(?!https?://){letter}|[\p{{M}}--\p{{Variation_Selector}}]|[\u00ad\u200c\u200d](?={letter}))*"
        r"|[^\s\p{Cc}\p{Cf}\p{Cs}\p{M}](?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*",
        regex.VERSION1,
    )


_BREAK = r"\r\n|[\n\r\v\f\x85\u2028\u2029]"
_LINK = regex.compile(_URL)
_TOKEN = token_pattern(_BY_CHARACTER, rf"|(?P<line>{_BREAK})")
_IS_UNSPACED = regex.compile(f"[{_BY_CHARACTER}]")


@dataclass
class Words:
    """A text's words, where each lies in the text, and which may bound an entity."""

    words: list[str] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    handles: set[int] = field(default_factory=set)  # the words that directly follow an @
    url_starts: list[int] = field(default_factory=list)
    joined: set[int] = field(default_factory=set)  # the words that are tokenised along with the one before
    blank_lines: set[int] = field(default_factory=set)  # the line breaks that stand for several
    running_text: bool = False

    def __len__(self) -> int:
        return len(self.words)

    def covering(self, start: int, end: int) -> tuple[int, int] | None:
        """The first and last word that a range of characters touches, leaving out a leading # or @."""
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end) - 1
        while first < last and self.words[first] in (*_MARKERS, LINE_BREAK):
            first += 1
        while first <= last and self.words[last] == LINE_BREAK:
            last -= 1
        return (first, last) if first <= last else None

    def is_aligned(self, start: int, end: int) -> bool:
        """Whether neither edge of a range of characters cuts through a word."""
        return all(bisect_left(self.starts, edge) == bisect_right(self.ends, edge) for edge in (start, end))

    def breaks_at(self, first: int, last: int) -> bool:
        """Whether a span starts or ends on a line break, or crosses a blank line."""
        edges = (self.words[first], self.words[last])
        return LINE_BREAK in edges or not self.blank_lines.isdisjoint(range(first, last))

    def with_closing_dot(self, last: int) -> int:
        """The last word of a span that ends in initials, as "U.S" does, is the dot after them."""
        around = range(last - 2, last + 2)
        if not self.running_text or around[0] < 0 or around[-1] >= len(self):
            return last
        before, dot, letter, closing = (self.words[at] for at in around)
        is_tight = all(self.ends[at] == self.starts[at + 1] for at in around[:-1])
        return last + (is_tight and dot == closing == "." and len(before + letter) == 2 and letter.isalpha())

    def is_retweeted(self, at: int) -> bool:
        """Whether a word is the handle in "RT @name"."""
        return at >= 2 and self.words[at - 2].upper() == "RT" and self.words[at - 1] == "@"

    def touches_url(self, first: int, last: int) -> bool:
        return bisect_left(self.url_starts, self.starts[first]) < bisect_left(self.url_starts, self.ends[last])


def links_in(text: str) -> list[tuple[int, int]]:
    """The start and end of each, without the punctuation that ends its sentence."""
    return [(at.start(), at.start() + len(at[0].rstrip(".,;:!?')]"))) for at in _LINK.finditer(text)]


def words_in(text: str, origins: Sequence[int], tokens: regex.Pattern[str], keep_urls: bool) -> Words:
    """`origins` holds, for each offset in `text`, the offset in the caller's string."""
    result = Words()
    for found in tokens.finditer(text):
        word, start, end = found[0], origins[found.start()], origins[found.end()]
        before = result.words[-1] if result else LINE_BREAK
        if found.lastgroup == "url":
            result.url_starts.append(start)
            if not keep_urls:
                continue
        elif found.lastgroup == "line":
            word = LINE_BREAK
            if before == LINE_BREAK:
                result.blank_lines.add(len(result) - 1)
                continue
        elif found.lastgroup == "escape":
            word = html.unescape(word.rstrip(" ;") + ";") or "\ufffd"
        elif text[found.start() - 1 : found.start()] == "@" and (word[0].isalnum() or word[0] == "_"):
            result.handles.add(len(result))
        result.words.append(word)
        result.starts.append(start)
        result.ends.append(end)
    return result


def split_words(text: str, keep_urls: bool = False) -> Words:
    """Runs of letters and digits are words, and so is every other visible character and a line break.

    Links are dropped. Escapes and accents are read as a viewer shows them, each character of a script without spaces
    is `joined` to its neighbours, and text all in one case is capitalised.
    """
    result = words_in(*plain_text(text), _TOKEN, keep_urls)
    result.running_text = True
    if result and result.words[-1] == LINE_BREAK:
        del result.words[-1], result.starts[-1], result.ends[-1]
    for at, pair in enumerate(pairwise(result.words), 1):
        if result.ends[at - 1] == result.starts[at] and LINE_BREAK not in pair and any(map(_IS_UNSPACED.match, pair)):
            result.joined.add(at)
    if _is_in_one_case(result):
        result.words = [word.capitalize() for word in result.words]
    return result


def _is_in_one_case(words: Words) -> bool:
    """Such text says nothing by its case. Capitalised, its names have the tokens that the encoder knows."""
    cased = [word for at, word in enumerate(words.words) if at not in words.handles and word.lower() != word.upper()]
    letters = "".join(cased)
    return len(cased) >= MIN_WORDS_IN_ONE_CASE and (letters.islower() or letters.isupper())


def case_of(word: str) -> int:
    """1 lower case, 2 Capitalised, 3 UPPER CASE, 4 miXed, and 0 for a word with no case."""
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 4 if word.lower() != word else 0
