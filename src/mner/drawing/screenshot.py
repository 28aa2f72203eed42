"""Draws a text as the screenshot of a post, and knows where each of its letters is."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
from PIL import Image, ImageDraw, ImageFont

from ..processing.entities import Box
from .typesetting import INVISIBLE, WORD, font_for

SAMPLE_POST = (
    "Marie Curie left Warsaw for Paris in 1891. Twenty years later she sat with Albert Einstein and Max Planck in "
    "Brussels.\n\nMarie Curie is still the only person with a Nobel Prize in two sciences. #history"
)
WIDTH, MARGIN, AVATAR = 780, 32, 84
SIZE, SMALL_SIZE, LINE_STEP = 30, 25, 42
LINK = regex.compile(r"https?://\S+|(?<!\w)[#@]\w+")


class Theme(NamedTuple):
    paper: str
    ink: str
    faint: str
    rule: str
    link: str = "#1d8be0"


THEMES = {
    "light": Theme("#ffffff", "#0f1419", "#536471", "#e1e8ed"),
    "dark": Theme("#000000", "#e7e9ea", "#8b98a5", "#2f3336"),
}


class Piece(NamedTuple):
    start: int  # in the text
    text: str
    font: ImageFont.FreeTypeFont
    left: float
    baseline: int


def _typeset(text: str) -> Iterator[Piece]:
    """As a browser wraps: at spaces, and inside a word only if it is longer than a line."""
    left, baseline, right = float(MARGIN), 2 * MARGIN + AVATAR + SIZE, WIDTH - MARGIN
    for run in regex.finditer(r"\n|\S+", text):
        parts = [part for part in WORD.finditer(text, *run.span()) if not INVISIBLE.fullmatch(part[0])]
        fonts = [font_for(INVISIBLE.sub("", part[0]), SIZE) for part in parts]
        widths = [font.getlength(part[0]) for part, font in zip(parts, fonts, strict=True)]
        if run[0] == "\n" or (left > MARGIN and left + sum(widths) > right):
            left, baseline = MARGIN, baseline + LINE_STEP
        for part, font, width in zip(parts, fonts, widths, strict=True):
            if left + width > right:
                left, baseline = MARGIN, baseline + LINE_STEP
            yield Piece(part.start(), part[0], font, left, baseline)
            left += width
        left += font_for(" ", SIZE).getlength(" ") * bool(parts)


class Screenshot:
    def __init__(self, text: str, theme: str = "light") -> None:
        self.pieces, colours = list(_typeset(text)), THEMES[theme]
        foot = max((piece.baseline for piece in self.pieces), default=MARGIN + AVATAR) + 3 * LINE_STEP // 2
        self.image = Image.new("RGB", (WIDTH, foot + 2 * LINE_STEP + MARGIN // 2), colours.paper)
        draw, small = ImageDraw.Draw(self.image), font_for(" ", SMALL_SIZE)
        draw.ellipse((MARGIN, MARGIN, MARGIN + AVATAR, MARGIN + AVATAR), colours.rule)
        beside = MARGIN + AVATAR + MARGIN // 2
        draw.text((beside, MARGIN + 36), "a sample post", colours.ink, font_for(" ", SIZE, bold=True), anchor="ls")
        draw.text((beside, MARGIN + 72), "2 hours ago", colours.faint, small, anchor="ls")
        links = [link.span() for link in LINK.finditer(text)]
        for piece in self.pieces:
            ink = colours.link if any(start <= piece.start < end for start, end in links) else colours.ink
            draw.text((piece.left, piece.baseline), piece.text, ink, piece.font, anchor="ls")
        draw.text((MARGIN, foot), "9:41 AM · 12.4K Views", colours.faint, small, anchor="ls")
        draw.line((MARGIN, foot + 24, WIDTH - MARGIN, foot + 24), colours.rule, 2)
        draw.text((MARGIN, foot + 70), "86 Reposts    12 Quotes    940 Likes", colours.faint, small, anchor="ls")

    def ink_of(self, start: int, end: int) -> dict[int, Box]:
        """The box of those letters of the text on each line that they take, by its baseline."""
        lines: dict[int, Box] = {}
        for first, text, font, left, baseline in self.pieces:
            if first < end and start < first + len(text):
                skipped = max(start - first, 0)
                x = left + font.getlength(text[:skipped])
                ink = Box(*font.getbbox(text[skipped : end - first], anchor="ls"))
                box = Box(x + ink.xmin, baseline + ink.ymin, x + ink.xmax, baseline + ink.ymax)
                lines[baseline] = Box.around(box, lines.get(baseline, box))
        return lines

    def lines_of(self, start: int, end: int) -> list[Box]:
        """The same boxes, each as high as a line of any letters."""
        _, top, _, bottom = font_for(" ", SIZE).getbbox("Hg", anchor="ls")
        return [Box(ink.xmin, at + top, ink.xmax, at + bottom) for at, ink in self.ink_of(start, end).items()]
