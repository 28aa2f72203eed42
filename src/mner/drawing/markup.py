"""A drawn post as HTML. It takes its text colour and background from the page around it, so it suits any theme."""

import base64
from html import escape

from .drawn_post import CaptionedBox, DrawnPost, Highlight, Photo

# Notebooks and Gradio colour every element with rules of their own, hence `!important`.
STYLE = """<style>
.mner { font: 16px/2.2 system-ui, sans-serif; max-width: 52em; margin: 1em 0; padding: 1em;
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
.mner .photos { display: flex; flex-wrap: wrap; gap: .8em; align-items: flex-start; margin-top: .8em }
.mner figure { position: relative; margin: 0; max-width: 100%; line-height: 0; overflow: hidden }
.mner figure:not(:only-child) { flex: 1 1 16em }
.mner img { width: 100%; margin: 0 }
.mner .box { position: absolute; box-sizing: border-box; border: 3px solid var(--colour); outline: 1px solid #fff }
.mner .box span { position: absolute; left: -3px; padding: 0 .4em; font-size: 13px; line-height: 1.5;
  white-space: nowrap; color: #fff !important; background: var(--colour) }
.mner .box .above { bottom: 100% }
.mner .box .leftward { left: auto; right: -3px }
</style>"""
NARROWEST = 320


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


def _note(heading: str, highlights: list[Highlight]) -> str:
    names = [
        f"{_opening(each)}<bdi>{escape(each.name)}</bdi>{each.evidence and f'<b>{escape(each.evidence)}</b>'}</mark>"
        for each in highlights
    ]
    return f'<div class="note">{" ".join([heading, *names])}</div>'


def _box(captioned: CaptionedBox) -> str:
    left, top, right, bottom = captioned.box
    place = f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"
    side = " ".join(["above"] * (top > 0.12) + ["leftward"] * (left > 1.1 - right))
    caption = f'<span class="{side}">{escape(captioned.caption)}</span>'
    return f'<div class="box" style="--colour:{captioned.colour};{place}">{caption}</div>'


def _figure(number: int, photo: Photo) -> str:
    image = (
        f'<img alt="Image {number} of the post" src="data:image/jpeg;base64,{base64.b64encode(photo.jpeg).decode()}">'
    )
    width = round(photo.size[0] * max(1, NARROWEST / max(photo.size)))
    return f'<figure style="width:{width}px">{image}{"".join(map(_box, photo.boxes))}</figure>'


def section(post: DrawnPost) -> str:
    notes = "".join(_note(*note) for note in post.notes())
    figures = "".join(_figure(number, photo) for number, photo in enumerate(post.photos, 1))
    photos = figures and f'<div class="photos">{figures}</div>'
    return f'<section class="mner"><p dir="auto">{_highlighted(post)}</p>{notes}{photos}</section>'


def document(body: str) -> str:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
    )
    return f"<!doctype html>\n<html><head>{head}<title>Entities</title>{STYLE}</head><body>{body}</body></html>\n"
