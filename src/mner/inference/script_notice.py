"""Tells the user of an English model, once, that their text is in another script."""

import logging
from collections.abc import Iterable

import regex

logger = logging.getLogger(__name__)
SAMPLE_CHARACTERS, MIN_LETTERS = 500, 6
_LATIN = regex.compile(r"\p{Latin}")
_OTHER = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.VERSION1)


class ScriptNotice:
    def __init__(self, is_due: bool) -> None:
        self.is_due = is_due

    def __call__(self, texts: Iterable[str]) -> None:
        for text in (text[:SAMPLE_CHARACTERS] for text in texts if self.is_due and not text.isascii()):
            if len(_OTHER.findall(text)) >= max(len(_LATIN.findall(text)) + 1, MIN_LETTERS):
                logger.warning(
                    f"This model reads English. For text such as {text[:20]!r}, use mner.builtin('multilingual')"
                )
                self.is_due = False
