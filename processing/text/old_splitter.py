"""The splitter of checkpoints that were trained without `running_text`, and of the papers' recipes.

It drops line breaks, takes case and accents as they stand, and keeps a Korean word whole.
"""

from .plain_text import plain_letters
from .words import UNSPACED, Words, token_pattern, words_in

_TOKEN = token_pattern(UNSPACED)


def split_tokens(text: str, keep_urls: bool = False) -> Words:
    return words_in(plain_letters(text), range(len(text) + 1), _TOKEN, keep_urls)
