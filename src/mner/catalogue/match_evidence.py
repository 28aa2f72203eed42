"""Whether a listed spelling that the reader passed over is a name there, or plain words as in "apple pie"."""

from functools import cached_property

from ..processing.names import name_words
from ..processing.text.words import LINE_BREAK, Words
from .name_index import Match
from .vocabulary import Vocabulary

SHORT_LETTERS, TITLE_SHARE, MIN_WORDS = 3, 0.8, 3
_OPENERS = frozenset((*'.!?:|"“‘([-–—', LINE_BREAK))


class MatchEvidence:
    def __init__(self, text: str, words: Words, vocabulary: Vocabulary) -> None:
        self.text, self.words, self.vocabulary = text, words, vocabulary

    def _word(self, at: int) -> str:
        """As it is written."""
        return self.text[self.words.starts[at] : self.words.ends[at]] if 0 <= at < len(self.words) else LINE_BREAK

    def _is_tag(self, at: int) -> bool:
        return self._word(at - 1) in ("#", "@") and self.words.ends[at - 1] == self.words.starts[at]

    def _opens(self, at: int) -> bool:
        return self._word(at - 1) in _OPENERS or self._is_tag(at - 1)

    @cached_property
    def _capitals(self) -> float:
        """The share of its longer words that have one. Near 1 it is a headline or a shout."""
        words = (self._word(at) for at in range(len(self.words)) if not self._is_tag(at))
        cased = [not word.islower() for word in words if len(word) > SHORT_LETTERS and word.lower() != word.upper()]
        return sum(cased) / max(len(cased), 1)

    def _is_capitalised(self, at: int) -> bool:
        return self._word(at).istitle() and len(self._word(at)) > 1 and not self._is_tag(at)

    def is_tag_as_listed(self, match: Match) -> bool:
        """Whoever lists Shell means #Shell, though most hashtags of common words are no names."""
        written = self._word(match.first)
        return self._is_tag(match.first) and written == match.listed != written.lower()

    def __call__(self, match: Match, is_inside: bool) -> dict[str, float]:
        """`is_inside` says that the reader has a longer name there, which explains the capitals around it."""
        written = self.text[self.words.starts[match.first] : self.words.ends[match.last]]
        is_tag, has_case = self._is_tag(match.first), self._capitals < TITLE_SHARE
        common = self.vocabulary.as_words(written if match.last > match.first and " " in written else match.listed)
        lowered = written == written.lower() and any(map(str.isalpha, written)) and not is_tag  # or it has no case
        marked = written != written.lower() and has_case and not is_tag
        marked &= not self._opens(match.first) or written[1:] != written[1:].lower()
        forms = {"any": True, "lowered": lowered, "marked": marked, "tag": is_tag, "several": len(common) > 1}
        levels = {"": 1.0, "_word": min(common) > 0, "_commonness": min(common)}
        sees_neighbours = has_case and not (is_tag or lowered or is_inside)
        is_short = sum(map(str.isalnum, written)) <= SHORT_LETTERS and written.isascii()
        return {
            form + level: float(holds * value) for form, holds in forms.items() for level, value in levels.items()
        } | {
            "handle": match.first in self.words.handles,
            "capital_in_tag": is_tag and written != written.lower(),
            "short": is_short,
            "initials_lowered": is_short and match.listed.isupper() and not written.isupper(),
            "number": not any(map(str.isalpha, written)),
            "spaced_otherwise": not is_tag and len(name_words(written)) > len(name_words(match.listed)),
            "after_capital": sees_neighbours and self._is_capitalised(match.first - 1),
            "before_capital": sees_neighbours and self._is_capitalised(match.last + 1),
        }
