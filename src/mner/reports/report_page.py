"""The report's page: a chart of the top names of each type, then each name's posts with its boxes cut out."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from ..data.pages import Mark, marked_text, save_page
from ..data.tables.cells import cell
from ..processing.entities import Entity
from . import charts, crops
from .counts import Counts, Name
from .crops import Crop, RowImages
from .tagged_files import UNTYPED, TaggedFile, TaggedPost

POSTS_PER_NAME, MARKS_PER_POST = 8, 3
STYLE = """
h3 { margin: 1.8em 0 .2em }
h3 small { font-weight: normal }
h3 ~ p { margin: 0 0 .5em }
"""


def _examples(file: TaggedFile, counts: Counts, names: Sequence[Name]) -> dict[Name, list[TaggedPost]]:
    """Each name's first posts, those with a box before the others. Each keeps only that name's entities."""
    found: dict[Name, tuple[list[TaggedPost], list[TaggedPost]]] = {name: ([], []) for name in names}
    for post in file.posts():
        for name, own in counts.names_in(post).items():
            if name in found and len(posts := found[name][not any(one.sightings for one in own)]) < POSTS_PER_NAME:
                posts.append(replace(post, entities=own))
    return {name: (boxed + plain)[:POSTS_PER_NAME] for name, (boxed, plain) in found.items()}


def _marks(text: str, entities: Sequence[Entity]) -> list[Mark]:
    """A CSV's apostrophe and UTF-16 offsets both put a start too late, so the word is sought backwards from it."""
    written = [(one.word, one.start) for one in entities if one.start is not None][:MARKS_PER_POST]
    starts = [(text.rfind(word, 0, start + len(word)), word) for word, start in written]
    return [(start, start + len(word), "name", "") for start, word in starts if start >= 0]


def _crop(post: TaggedPost) -> Crop | None:
    return next((Crop(post, entity) for entity in post.entities if entity.sightings), None)


def _article(post: TaggedPost, crop: Crop | None, text_column: str) -> str:
    text, note = cell(post.record, text_column), post.place
    if crop is None:
        note += ", whose picture was never read" * bool(post.error)
    else:
        note += ", spotted by the watch list" * (crop.entity.type == UNTYPED)
        note += ", with a box in an image that could not be read" * bool(crop.fault)
    shown = marked_text(text, _marks(text, post.entities)) if isinstance(text, str) else ""
    return f'<article>{crop.html if crop else ""}<p><span dir="auto">{shown}</span><small>{note}</small></p></article>'


def _heading(name: Name, anchor: str) -> str:
    lists = {
        "Also counted here": [f"<bdi>{escape(form)}</bdi> ({count:,})" for form, count in name.variants()],
        "Counted apart, but may stand for": [f"<bdi>{escape(other)}</bdi>" for other in name.may_be],
    }
    notes = "".join(f"<p><small>{words}: {', '.join(items)}</small></p>" for words, items in lists.items() if items)
    facts = f"<small>{escape(name.type)}, {charts.facts(name)}</small>"
    return f'<h3 id="{anchor}"><bdi>{escape(name.name)}</bdi> {facts}</h3>{notes}'


def write_report_page(
    path: Path, file: TaggedFile, counts: Counts, text_column: str, images: RowImages, top: int
) -> list[str]:
    """Returns the cause for each box that could not be shown."""
    anchors = {name: f"name{at}" for at, name in enumerate(charts.top_names(counts.ranked, top))}
    examples = {
        name: [(post, _crop(post)) for post in posts] for name, posts in _examples(file, counts, list(anchors)).items()
    }
    wanted = [crop for posts in examples.values() for _, crop in posts if crop]
    photos = crops.cut_out(wanted, images)
    body = [
        f"<p>{counts.summary()}. Bars count posts, all on one scale.</p>",
        *(f"<p><strong>{escape(line)}</strong></p>" for line in counts.unread_notes()),
        charts.charts(counts.ranked, anchors, top),
        f"<h2>Up to {POSTS_PER_NAME} posts of each name</h2>" * bool(anchors),
    ]
    for name, posts in examples.items():
        body += [_heading(name, anchors[name]), *(_article(post, crop, text_column) for post, crop in posts)]
    save_page(path, f"Names in {file.path.name}", "".join(body) + photos, STYLE + charts.STYLE + crops.STYLE)
    return [f"{crop.post.place}: {crop.fault}" for crop in wanted if crop.fault]
