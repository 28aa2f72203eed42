"""Undoes HTML escapes and decomposed accents, and remembers where each character came from."""

import html
from collections.abc import Sequence
from unicodedata import normalize

import regex

_ENCODED = regex.compile(
    r"(?P<escape>&(?:amp;)?(?:\w{2,31}|#\d{1,7}|#[xX]\p{Hex}{1,6});)"
    r"|\p{L}[\p{M}\u1160-\u11ff]{1,8}"
)


def plain_text(text: str) -> tuple[str, Sequence[int]]:
    """The plain text, and for each of its offsets (the end too) the offset in `text`."""
    parts, origins, done = list[str](), list[int](), 0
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
