"""Breaks text into lines of words for Pillow, which has no wrapping and no font fallback."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import regex
from matplotlib import font_manager, get_data_path
from matplotlib.ft2font import FT2Font
from PIL import ImageFont

from .drawn_post import Highlight

FONTS = Path(get_data_path(), "fonts", "ttf")
REGULAR, BOLD = str(FONTS / "DejaVuSans.ttf"), str(FONTS / "DejaVuSans-Bold.ttf")
EMOJI = str(Path(__file__).parent / "fonts" / "NotoEmoji-Regular.ttf")
PICTURED = regex.compile(r"\p{Emoji_Presentation}|\N{COMBINING ENCLOSING KEYCAP}")
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Extended_Pictographic}\p{Regional_Indicator}"
WORD = regex.compile(rf"\r\n|\s|(?:(?![\s{UNSPACED}])\X){{1,20}}|\X")
INVISIBLE = regex.compile(r"[\p{Cc}\p{Variation_Selector}]")


@dataclass(frozen=True)
class Word:
    text: str
    font: ImageFont.FreeTypeFont
    highlights: tuple[Highlight, ...] = ()  # those that it lies in, outermost first
    attached: bool = False  # it stays on the line of the word before it
    is_tag: bool = False  # it takes the direction of the word before it

    @property
    def width(self) -> float:
        return 0 if self.text == "\n" else self.font.getlength(self.text)


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        face = FT2Font(path)
        return frozenset(face.get_charmap() if face.scalable else ())
    except (OSError, RuntimeError):  # a font that FreeType cannot open draws nothing
        return frozenset()


@lru_cache(4096)
def _font_file(character: str, preferred: str) -> str:
    """The preferred font, or else the first other one that has the character."""
    for path in (EMOJI, preferred) if PICTURED.match(character) else (preferred, EMOJI):
        if ord(character) in _characters(path):
            return path
    installed = sorted(
        font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path)
    )
    return next((path for path in installed if ord(character) in _characters(path)), preferred)


@cache
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


def font_for(word: str, size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    return _font(_font_file(max(word + " "), BOLD if bold else REGULAR), size)


def words(text: str, size: int, highlights: Iterable[Highlight] = (), bold: bool = False) -> Iterator[Word]:
    for found in WORD.finditer(text):
        word = "\n" if found[0] in ("\n", "\r", "\r\n") else " " if found[0].isspace() else INVISIBLE.sub("", found[0])
        yield Word(word, font_for(word, size, bold), tuple(highlights))


def _right_to_left(word: Word) -> bool | None:
    kinds = (unicodedata.bidirectional(character) for character in word.text)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), None)


def _as_seen(line: list[Word]) -> list[Word]:
    """Left to right. Spaces, signs and labels take their neighbours' direction if both agree, else the line's."""
    own = [None if word.is_tag else _right_to_left(word) for word in line]
    if not any(own):
        return line
    main = next(side for side in own if side is not None)
    sides = []
    for at, word in enumerate(line):
        before = next((side for side in own[at::-1] if side is not None), main)
        after = next((side for side in own[at:] if side is not None), main)
        sides.append(before if before == after or word.is_tag else main)
    runs = []
    for side, run in groupby(zip(sides, line, strict=True), key=lambda pair: pair[0]):
        runs.append([word for _, word in run][:: -1 if side else 1])
    return [word for run in runs[:: -1 if main else 1] for word in run]


def lines(flow: Iterable[Word], width: float) -> Iterator[list[Word]]:
    line, used = list[Word](), 0.0
    for word in flow:
        wrapped = False
        if word.text == "\n":
            yield _as_seen(line)
            line, used = [], 0
            continue
        while line and used + word.width > width:
            wrapped = True
            kept = len(line)
            while kept and (line[kept] if kept < len(line) else word).attached:
                kept -= 1
            yield _as_seen(line[: kept or len(line)])
            line = line[kept or len(line) :]
            used = sum(each.width for each in line)
        if line or not wrapped or word.text != " ":
            line.append(word)
            used += word.width
    if line:
        yield _as_seen(line)
