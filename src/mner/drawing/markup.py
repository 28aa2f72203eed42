"""A drawn post as HTML. It takes its text colour and background from the page around it, so it suits any theme."""

import base64
import unicodedata
from collections.abc import Iterator
from functools import partial
from html import escape

from .box_labels import box_labels
from .drawn_post import DrawnPost, Highlight
from .photos import DrawnBox, Photo

# Notebooks and Gradio colour every element with rules of their own, hence `!important`.
STYLE = """<style>
.mner { font: 16px/2.2 system-ui, sans-serif; max-width: 52em; margin: 1em 0; padding: min(1em, 3vw);
  border: 1px solid #8886; border-radius: 8px }
.mner p { margin: 0; line-height: 2.2 !important; white-space: pre-wrap; overflow-wrap: anywhere }
.mner mark { padding: .25em .3em; border-radius: 4px; color: inherit !important; border-bottom: 2px solid var(--colour);
  background: color-mix(in srgb, var(--colour) 22%, transparent) }
.mner mark.seen { color: #fff !important; background: var(--colour) }
.mner mark.unseen { border: 2px dashed var(--colour); padding: .15em .25em; background: none }
.mner mark mark, .mner mark mark.unseen { padding: 0 .2em }
.mner mark b, .mner mark bdi { color: inherit !important }
.mner mark.seen mark { outline: 1px solid #fff }
.mner mark b { margin-inline-start: .4em; font-size: .7em; unicode-bidi: isolate }
.mner .note { margin-top: .4em; font-size: .85em; line-height: 2.2; overflow-wrap: anywhere }
.mner .note mark { display: inline-block; margin: .15em 0; line-height: 1.4 }
.mner .photos { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 17em), 1fr)); gap: 0 .8em }
.mner figure { margin: 0; min-width: 0 }
.mner .photo { position: relative; max-width: 100%; margin: 18px 0; line-height: 0; container-type: inline-size }
.mner img { width: 100%; margin: 0 }
.mner .box { --line: 2px; position: absolute; outline: var(--line) solid var(--colour);
  outline-offset: calc(var(--ring) * var(--line)); box-shadow: 0 0 0 calc(var(--line) + .5px) #fff }
.mner .box:not([style*="--ring:0"]) { box-shadow: none }
.mner .label { position: absolute; box-sizing: border-box; overflow: hidden; white-space: nowrap; padding: 0 .2em;
  font: bold 11px/14px system-ui, sans-serif; border-radius: 2px; color: #fff !important; background: var(--colour) }
.mner .label.wide { display: none; font-size: 13px; line-height: 18px }
@container (min-width: 440px) {
  .mner .box { --line: 3px } .mner .label.narrow { display: none } .mner .label.wide { display: block } }
</style>"""
ENLARGED = (460, 900)  # a small photo is shown this large
# Labels keep their size while a photo shrinks. So they are placed twice: from this width up, with this font and height.
LAYOUTS = {"narrow": (260, 11, 14), "wide": (440, 13, 18)}


def _opening(highlight: Highlight) -> str:
    state = {True: ' class="seen"', False: ' class="unseen"', None: ""}[highlight.seen]
    return f'<mark{state} style="--colour:{highlight.colour}">'


def _highlighted(post: DrawnPost) -> str:
    """Nested entities nest. One that crosses another is closed and opened again at the crossing."""
    parts, stack = [], list[Highlight]()
    for start, end, covering in post.stretches():
        opened = set(map(id, stack))
        for highlight in sorted((each for each in covering if id(each) not in opened), key=lambda each: -each.end):
            parts.append(_opening(highlight))
            stack.append(highlight)
        parts.append(escape(post.text[start:end]))
        while any(highlight.end == end for highlight in stack):
            highlight = stack.pop()
            parts.append(f"<b>{escape(highlight.label)}</b></mark>" if highlight.end == end else "</mark>")
    return "".join(parts)


def _note(heading: str, highlights: list[Highlight], tag: str = "div") -> str:
    names = [
        f"{_opening(each)}<bdi>{escape(each.name)}</bdi>{each.label and f'<b>{escape(each.label)}</b>'}</mark>"
        for each in highlights
    ]
    return f'<{tag} class="note">{" ".join([heading, *names])}</{tag}>'


def _box(drawn: DrawnBox) -> str:
    left, top, right, bottom = drawn.box
    place = f"left:{left:.3%};top:{top:.3%};width:{right - left:.3%};height:{bottom - top:.3%}"
    title = escape(drawn.thing.name + (f" · {drawn.cue}" if drawn.cue else ""))
    return f'<div class="box" style="--colour:{drawn.thing.colour};--ring:{drawn.ring};{place}" title="{title}"></div>'


def _ems(letter: str) -> float:
    """At least its width in the usual bold fonts."""
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in ("W", "F"):
        return 1.2
    return 0.85 if letter.isupper() else 0.7


def _label_width(size: int, text: str) -> float:
    return size * (0.4 + sum(map(_ems, text)))


def _labels(photo: Photo, shown_width: int) -> Iterator[str]:
    for layout, (width, size, height) in LAYOUTS.items():
        for label in box_labels(photo, min(width, shown_width), height, partial(_label_width, size)):
            (left, top), (across, down) = label.corner, label.shift
            place = f"left:{left:.3%};top:{top:.3%};translate:{across:.0%} {down:.0%}"
            style = f"--colour:{label.colour};{place};max-width:{label.place.width:.1f}px"
            yield f'<span class="label {layout}" style="{style}">{escape(label.text)}</span>'


def _figure(post: DrawnPost, photo: Photo) -> str:
    source, caption = f"data:image/jpeg;base64,{base64.b64encode(photo.jpeg).decode()}", post.caption(photo)
    width = round(photo.size[0] * max(1, min(ENLARGED[0] / photo.size[0], ENLARGED[1] / photo.size[1])))
    image = f'<img alt="Image {photo.image_index + 1} of the post" src="{source}">'
    marks = "".join([*map(_box, photo.boxes), *_labels(photo, width)])
    title = _note(*caption, "figcaption") if caption else ""
    return f'<figure>{title}<div class="photo" style="width:{width}px">{image}{marks}</div></figure>'


def section(post: DrawnPost) -> str:
    text = post.text.strip() and f'<p dir="auto">{_highlighted(post)}</p>'
    notes = "".join(_note(*note) for note in post.notes())
    figures = "".join(_figure(post, photo) for photo in post.photos)
    photos = figures and f'<div class="photos">{figures}</div>'
    return f'<section class="mner">{text}{notes}{photos}</section>'


def document(body: str) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
    )
    return f"<!doctype html>\n<html><head>{head}<title>Entities</title>{STYLE}</head><body>{body}</body></html>\n"
