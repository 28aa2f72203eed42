"""Drawn posts as one image: each post's text beside or above its boxed photos."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from PIL import Image, ImageColor, ImageDraw

from ..processing.entities import Box
from .box_labels import box_labels
from .drawn_post import DrawnPost, Highlight, Note
from .photos import Photo
from .typesetting import Word, lines, words

WIDTH, MARGIN, MAX_HEIGHT = 1200, 36, 20_000
INNER = WIDTH - 2 * MARGIN
HALF = (INNER - MARGIN) // 2
TEXT_SIZE, NOTE_SIZE, LABEL_SIZE = 30, 21, 18
LINE_SPACING, PHOTO_HEIGHT = 1.9, 720
LABEL_HEIGHT, LINE, EDGE = 24, 3, 8  # boxes are drawn around what they hold, so a photo has a free edge
INK, RULE = "#111111", "#dddddd"
TOO_TALL = f"the picture would be over {MAX_HEIGHT:,} pixels tall; draw fewer or shorter posts, or save it as .html"


def _tag(text: str, size: int, highlights: Sequence[Highlight]) -> Iterator[Word]:
    """The small bold words that end a highlight."""
    for word in words(f" {text} " if text else " ", round(0.6 * size), highlights, bold=True):
        yield replace(word, attached=True, is_tag=True)


def _text_flow(post: DrawnPost) -> Iterator[Word]:
    for start, end, covering in post.stretches():
        if any(highlight.start == start for highlight in covering):
            space = next(words(" ", 2 * TEXT_SIZE // 3, covering))
            yield replace(space, text="\N{NO-BREAK SPACE}", attached=post.text.endswith(("#", "@"), 0, start))
        for word in words(post.text[start:end], TEXT_SIZE, covering):
            yield replace(word, attached=bool(covering))  # a name that fits on a line is not broken
        for depth in reversed(range(len(covering))):
            if covering[depth].end == end:
                yield from _tag(covering[depth].label, TEXT_SIZE, covering[: depth + 1])


def _note_flow(notes: Iterable[Note]) -> Iterator[Word]:
    for heading, highlights in notes:
        yield from words(heading, NOTE_SIZE)
        for highlight in highlights:
            yield from words(" ", NOTE_SIZE)
            first, *rest = words(" " + highlight.name, NOTE_SIZE, [highlight])
            yield replace(first, text="\N{NO-BREAK SPACE}")
            yield from (replace(word, attached=True) for word in rest)
            yield from _tag(highlight.label, NOTE_SIZE + 4, [highlight])
        yield from words("\n", NOTE_SIZE)


def _highlight(draw: ImageDraw.ImageDraw, highlight: Highlight, place: Box) -> None:
    left, top, right, bottom = place
    if highlight.seen:
        draw.rounded_rectangle(place, 6, highlight.colour, "white")
    elif highlight.seen is None:
        draw.rounded_rectangle(place, 6, tuple(255 - (255 - part) // 5 for part in ImageColor.getrgb(highlight.colour)))
        draw.rectangle((left, bottom - 2, right, bottom), highlight.colour)
    else:
        for x in range(int(left), int(right), 12):
            for y in (top, bottom):
                draw.line((x, y, min(x + 6, right), y), highlight.colour, 2)
        for y in range(int(top), int(bottom), 12):
            for x in (int(left), int(right)):
                draw.line((x, y, x, min(y + 6, bottom)), highlight.colour, 2)


def _paragraph(flow: Iterable[Word], size: int, width: int) -> Image.Image:
    step = round(LINE_SPACING * size)
    rows = list(islice(lines(flow, width - 4), MAX_HEIGHT // step + 1))
    image = Image.new("RGB", (width, step * len(rows)), "white")
    draw = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        middle, lefts = (number + 0.5) * step, [2.0]
        extents: dict[Highlight, tuple[float, float, int]] = {}
        for word in row:
            lefts.append(lefts[-1] + word.width)
            for depth, highlight in enumerate(word.highlights):
                extents[highlight] = (extents.get(highlight, lefts[-2:])[0], lefts[-1], depth)
        for highlight, (left, right, depth) in sorted(extents.items(), key=lambda item: item[1][2]):
            reach = 0.78 * size - 4 * min(depth, 2)
            if right - left > size / 2:  # not the lone space at a line's end
                _highlight(draw, highlight, Box(left, middle - reach, right, middle + reach))
        for word, left in zip(row, lefts, strict=False):
            ink = "white" if any(highlight.seen for highlight in word.highlights) else INK
            draw.text((left, middle + 0.35 * size), word.text, ink, word.font, anchor="ls")
    return image


def _label_words(text: str) -> list[Word]:
    return next(lines(words(text, LABEL_SIZE, bold=True), WIDTH))


def _label_width(text: str) -> float:
    return sum(word.width for word in _label_words(text)) + 2 * LINE


def _around(box: Box, reach: float) -> Box:
    """As Pillow takes it, with its last pixels inside."""
    return Box(box.xmin - reach, box.ymin - reach, box.xmax + reach - 1, box.ymax + reach - 1)


def _boxed(photo: Photo, width: int) -> Image.Image:
    scale = min((width - 2 * EDGE) / photo.size[0], max(PHOTO_HEIGHT, photo.size[1]) / photo.size[1])
    size = (max(1, round(scale * photo.size[0])), max(1, round(scale * photo.size[1])))
    image = Image.new("RGB", (size[0] + 2 * EDGE, size[1] + 2 * LABEL_HEIGHT), "white")
    image.paste(Image.open(io.BytesIO(photo.jpeg)).resize(size, Image.Resampling.LANCZOS), (EDGE, LABEL_HEIGHT))

    def moved(box: Box) -> Box:
        return Box(*(round(side) + shift for side, shift in zip(box, (EDGE, LABEL_HEIGHT) * 2, strict=True)))

    draw = ImageDraw.Draw(image)
    outlines = [(moved(drawn.box.scaled(*size)), LINE * (drawn.ring + 1), drawn.thing) for drawn in photo.boxes]
    for box, reach, _ in outlines:
        draw.rectangle(_around(box, reach + 1), outline="white")
    for box, reach, thing in outlines:
        draw.rectangle(_around(box, reach), outline=thing.colour, width=LINE)
    for label in box_labels(photo, size[0], LABEL_HEIGHT, _label_width):
        place = moved(label.place)
        draw.rectangle(_around(place, 0), label.colour)
        left = place.xmin + LINE
        for word in _label_words(label.text):
            draw.text((left, place.ymin + LABEL_SIZE), word.text, "white", word.font, anchor="ls")
            left += word.width
    return image


def _figure(post: DrawnPost, photo: Photo, width: int) -> Image.Image:
    caption = _paragraph(_note_flow(filter(None, [post.caption(photo)])), NOTE_SIZE, width)
    return _stacked([caption, _boxed(photo, width)], width, 0)


def _side_by_side(images: Sequence[Image.Image]) -> Image.Image:
    row = Image.new("RGB", (INNER, max(image.height for image in images)), "white")
    for column, image in enumerate(images):
        row.paste(image, (column * (HALF + MARGIN), 0))
    return row


def _stacked(images: Iterable[Image.Image], width: int, gap: int, margin: int = 0) -> Image.Image:
    placed, top = [], margin
    for image in images:
        if image.height:
            placed.append((image, top))
            top += image.height + gap
        if top > MAX_HEIGHT:
            raise ValueError(TOO_TALL)
    stack = Image.new("RGB", (width + 2 * margin, max(1, top - gap + margin)), "white")
    for image, top in placed:
        stack.paste(image, (margin, top))
    return stack


def _rows(posts: Sequence[DrawnPost]) -> Iterator[Image.Image]:
    for number, post in enumerate(posts):
        if number:
            yield Image.new("RGB", (INNER, 2), RULE)
        beside = len(post.photos) == 1 and post.photos[0].size[0] < 1.2 * post.photos[0].size[1]
        width = HALF if beside else INNER
        notes = _paragraph(_note_flow(post.notes()), NOTE_SIZE, width)
        text = _stacked([_paragraph(_text_flow(post), TEXT_SIZE, width), notes], width, MARGIN // 2)
        if beside:
            yield _side_by_side([text, _figure(post, post.photos[0], HALF)])
            continue
        yield text
        for first in range(0, len(post.photos), 2):
            pair = post.photos[first : first + 2]
            yield _side_by_side([_figure(post, photo, HALF if len(post.photos) > 1 else INNER) for photo in pair])


def draw_posts(posts: Sequence[DrawnPost]) -> Image.Image:
    return _stacked(_rows(posts), INNER, 2 * MARGIN // 3, MARGIN)
