"""A few posts of each name on the page, so that the figures can be checked by eye."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape

from ..data.pages import Mark, marked_text
from ..data.tables.cells import cell
from ..processing.entities import Entity
from .charts import facts, figure
from .counts import Counts, several
from .crops import Crop, cut_out
from .dates import in_words
from .figures_table import figures
from .post_images import RowImages
from .tagged_files import TaggedPost
from .tallies import PARTS, Name, part_of

POSTS_PER_NAME, MARKS_PER_POST = 8, 3


def _chosen(counts: Counts, names: Sequence[Name]) -> dict[Name, list[TaggedPost]]:
    """Those with a box come first, then the heaviest. Each keeps only that name's entities."""
    found: dict[Name, list[tuple[tuple[bool, float], TaggedPost]]] = {name: [] for name in names}
    for post in counts.file.posts():
        for name, own in counts.names.of(post).items():
            if (posts := found.get(name)) is not None:
                weight = counts.weights.of(post) if counts.weights else None
                posts.append(((not any(one.sightings for one in own), -(weight or 0)), replace(post, entities=own)))
                posts.sort(key=lambda pair: pair[0])
                del posts[POSTS_PER_NAME:]
    return {name: [post for _, post in posts] for name, posts in found.items()}


def _marks(text: str, entities: Sequence[Entity]) -> list[Mark]:
    """A CSV's apostrophe and UTF-16 offsets both put a start too late, so the word is sought backwards from it."""
    written = [(one.word, one.start) for one in entities if one.start is not None][:MARKS_PER_POST]
    starts = [(text.rfind(word, 0, start + len(word)), word) for word, start in written]
    return [(start, start + len(word), "name", "") for start, word in starts if start >= 0]


def _crop(post: TaggedPost) -> Crop | None:
    """A written name says more of who a person is than their outline does."""
    crops = (Crop(post, entity.word, sighting) for entity in post.entities for sighting in entity.sightings)
    return min(crops, key=lambda crop: crop.sighting.box_cue == "person", default=None)


def _caption(post: TaggedPost, crop: Crop | None, counts: Counts) -> str:
    parts = [PARTS[part_of(post.entities, bool(post.error))]]
    if crop and crop.sighting.time is not None:
        parts.append(f"at {figure(round(crop.sighting.time, 1))} s")
    if crop and crop.fault:
        parts.append("picture not available")
    if counts.dates:
        parts.append(in_words(counts.dates.of(post)) or "no date")
    if counts.weights and (weight := counts.weights.of(post)) is not None:
        parts.append(f"{counts.weights.column.name}: {figure(weight)}")
    return escape(" · ".join([*parts, post.place]))


def _article(post: TaggedPost, crop: Crop | None, counts: Counts, text_column: str | None) -> str:
    text = cell(post.record, text_column) if text_column else None
    shown = marked_text(text, _marks(text, post.entities)) if isinstance(text, str) else ""
    caption = f"<small>{_caption(post, crop, counts)}</small>"
    return f'<article>{crop.html if crop else ""}<p><span dir="auto">{shown}</span>{caption}</p></article>'


def _heading(name: Name, anchor: str, weight: str | None) -> str:
    further = [f"{escape(one.heading)}: {text}" for one in figures(weight)[5:] if (text := one.text(name.tally))]
    lists = {
        "Also counted here": [f"<bdi>{escape(form)}</bdi> ({count:,})" for form, count in name.variants()],
        "Counted apart, but may stand for": [f"<bdi>{escape(other)}</bdi>" for other in name.may_be],
    }
    lines = [" · ".join(further), *(f"{words}: {', '.join(items)}" for words, items in lists.items() if items)]
    about = f"<small>{escape(name.type)}, {several(name.tally.posts(), 'post')}: {facts(name.tally)}</small>"
    notes = "".join(f"<p><small>{line}</small></p>" for line in lines if line)
    return f'<h3 id="{anchor}"><bdi>{escape(name.name)}</bdi> {about}</h3>{notes}'


def examples(
    counts: Counts, anchors: Mapping[Name, str], text_column: str | None, images: RowImages
) -> tuple[str, list[str]]:
    """Their HTML, and the cause for each box that could not be shown."""
    chosen = {name: [(post, _crop(post)) for post in posts] for name, posts in _chosen(counts, list(anchors)).items()}
    crops = [crop for posts in chosen.values() for _, crop in posts if crop]
    photos, weight = cut_out(crops, images), counts.weights.column.name if counts.weights else None
    body = [f"<h2>Up to {POSTS_PER_NAME} posts of each name</h2>" * bool(anchors)]
    for name, posts in chosen.items():
        body += [_heading(name, anchors[name], weight), *(_article(*pair, counts, text_column) for pair in posts)]
    return f'<div class="posts">{"".join(body)}</div>{photos}', [
        f"{one.post.place}: {one.fault}" for one in crops if one.fault
    ]
