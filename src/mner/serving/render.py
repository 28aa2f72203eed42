"""One self-contained HTML page of posts, with each entity and its box in the same colour."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..processing.images import load_image
from ..processing.posts import Post, as_post

Entity = Mapping[str, Any]
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#b5458c", "#8a6d00", "#6a4fc9", "#00838f", "#c62828")
SHOWN_SIDE = 800
STYLE = """<style>
.mner { font: 16px/2.2 system-ui, sans-serif; max-width: 52em; margin: 1em 0; padding: 1em; color: #111;
  background: #fff; border: 1px solid #ddd; border-radius: 8px }
.mner p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; color: #111 }
.mner mark { padding: .3em .2em; border-radius: 4px; color: inherit; border-bottom: 2px solid var(--colour);
  background: color-mix(in srgb, var(--colour) 15%, transparent) }
.mner mark mark { padding: .05em .2em }
.mner mark b { margin-left: .35em; font-size: .7em; color: var(--colour) }
.mner figure { position: relative; display: inline-block; margin: .8em 0 0; line-height: 0 }
.mner img { max-width: 100%; margin: 0 }
.mner .box { position: absolute; box-sizing: border-box; border: 3px solid var(--colour) }
.mner .box span { position: absolute; padding: 0 .3em; font-size: 12px; line-height: 1.5; white-space: nowrap;
  color: #fff; background: var(--colour) }
</style>"""


@dataclass
class Page:
    """Shows inline in Jupyter. `str(page)` is the whole document."""

    body: str

    def _repr_html_(self) -> str:
        return STYLE + self.body

    def __str__(self) -> str:
        policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
        head = f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        return (
            f"<!doctype html>\n<html><head>{head}<title>Entities</title>{STYLE}</head><body>{self.body}</body></html>\n"
        )

    def save(self, path: str | Path) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(str(self), encoding="utf-8", errors="xmlcharrefreplace")


def _highlighted(text: str, entities: Sequence[Entity], colours: Sequence[str]) -> str:
    """Nested entities nest. One that crosses another is closed and opened again at the crossing."""
    opening: dict[int, list[int]] = {}
    for number, entity in enumerate(entities):
        opening.setdefault(entity["start"], []).append(number)
    parts, stack = [], list[int]()
    edges = sorted({0, len(text), *opening, *(entity["end"] for entity in entities)})
    reopened: list[int] = []
    for start, end in pairwise(edges):
        for number in sorted(reopened + opening.get(start, []), key=lambda number: -entities[number]["end"]):
            parts.append(f'<mark style="--colour:{colours[number]}">')
            stack.append(number)
        parts.append(escape(text[start:end]))
        reopened = []
        while any(entities[number]["end"] == end for number in stack):
            if entities[number := stack.pop()]["end"] == end:
                parts.append(f"<b>{escape(str(entities[number]['entity_group']))}</b>")
            else:
                reopened.append(number)
            parts.append("</mark>")
    return "".join(parts)


def _figure(post: Post, entities: Sequence[Entity], colours: Sequence[str]) -> str:
    picture, encoded = load_image(post.image, SHOWN_SIDE), io.BytesIO()
    shown = picture.image.copy()
    shown.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    shown.save(encoded, "JPEG", quality=85)
    (width, height), boxes = picture.size, []
    for entity, colour in zip(entities, colours, strict=True):
        if box := entity.get("box"):
            left, top, right, bottom = (
                box["xmin"] / width,
                box["ymin"] / height,
                box["xmax"] / width,
                box["ymax"] / height,
            )
            place = f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"
            name = escape(post.text[entity["start"] : entity["end"]])
            boxes.append(f'<div class="box" style="--colour:{colour};{place}"><span>{name}</span></div>')
    source = "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
    return f'<figure><img alt="The image of the post" src="{source}">{"".join(boxes)}</figure>'


def _section(post: Post, entities: Sequence[Entity]) -> str:
    for entity in entities:
        if not 0 <= entity["start"] < entity["end"] <= len(post.text):
            raise ValueError(
                f"the entity at {entity['start']} to {entity['end']} is outside its text: {post.text[:40]!r}"
            )
    names = [(post.text[entity["start"] : entity["end"]].casefold(), entity["entity_group"]) for entity in entities]
    palette = {name: COLOURS[number % len(COLOURS)] for number, name in enumerate(dict.fromkeys(names))}
    colours = [palette[name] for name in names]
    figure = "" if post.image is None else _figure(post, entities, colours)
    return f'<section class="mner"><p dir="auto">{_highlighted(post.text, entities, colours)}</p>{figure}</section>'


def render(posts: Any, entities: Sequence[Any], image: Any = None) -> Page:
    """Takes what the pipeline took and what it gave: one post and its entities, or a list of each."""
    if isinstance(posts, list | tuple):
        if image is not None or len(posts) != len(entities):
            raise ValueError("a list of posts takes one list of entities for each, and carries its images in the posts")
        return Page("".join(_section(as_post(post), found) for post, found in zip(posts, entities, strict=True)))
    post = as_post(posts)
    return Page(_section(post if image is None else Post(post.text, image), entities))
