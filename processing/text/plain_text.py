"""Undoes HTML escapes, decomposed accents and styled letters, and remembers where each character came from."""

import html
from collections.abc import Sequence
from unicodedata import normalize

import regex

_ENCODED = regex.compile(
    r"(?P<escape>&(?:amp;)?(?:\w{2,31}|#\d{1,7}|#[xX]\p{Hex}{1,6});)"
    r"|\p{L}[\p{M}\u1160-\u11ff]{1,8}"
)
_STYLED = regex.compile(
    r"[[\p{dt=font}\p{dt=wide}\p{dt=circle}\p{dt=square}]&&[\p{Alphabetic}\p{Nd}＠＃]]", regex.VERSION1
)


def plain_letters(text: str) -> str:
    """Bold, italic, wide and circled letters as plain ones. The length stays the same."""

    def plain(found: regex.Match[str]) -> str:
        return letter if len(letter := normalize("NFKC", found[0])) == 1 else found[0]

    return text if text.isascii() else _STYLED.sub(plain, text)


def plain_text(text: str) -> tuple[str, Sequence[int]]:
    """The plain text, and for each of its offsets (the end too) the offset in `text`."""
    parts, origins, done = list[str](), list[int](), 0
    text = plain_letters(text)
    for found in _ENCODED.finditer(text):
        is_escape = found.lastgroup == "escape"
        plain = html.unescape(html.unescape(found[0])) if is_escape else normalize("NFC", found[0])
        # `unescape` also reads the start of an unknown name, as in "&notebook;".
        if plain != found[0] and not (is_escape and len(plain) > 2):
            parts += [text[done : found.start()], plain]
            origins += range(done, found.start() + len(plain))
            done = found.end()
    if not parts:
        return text, range(len(text) + 1)
    return "".join(parts) + text[done:], [*origins, *range(done, len(text) + 1)]
