"""The report's page: a chart of the top names of each type, then each name's posts with its boxes cut out."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ..data.pages import Mark, jpeg_uri, marked_text, save_page
from ..data.tables.cells import cell, images_in
from ..processing.entities import Entity
from ..processing.media.images import ImageError, is_url, load_image
from .counts import Counts, Name
from .tagged_files import UNTYPED, TaggedFile, TaggedPost

logger = logging.getLogger(__name__)
POSTS_PER_NAME = 8
CROP_SIDE, DECODED_SIDE = 240, 600
STYLE = """
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 26em), 1fr)); gap: 0 3em }
.charts a { display: grid; grid-template-columns: 38% 1fr 5em; gap: .5em; align-items: center; text-decoration: none }
.charts a:hover { background: var(--line) }
.charts a > :first-child { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.charts a small { text-align: right }
.bar { display: flex; height: .9em }
i { display: inline-block; background: color-mix(in srgb, var(--blue) 35%, transparent) }
i.seen { background: var(--blue) }
i.spotted { background: var(--red) }
.key i { width: .9em; height: .9em; margin-right: .3em; vertical-align: -.1em }
.key span { display: inline-block; margin-right: 1.2em }
h3 { margin: 1.8em 0 .2em }
h3 small { font-weight: normal }
h3 + p { margin: 0 0 .5em }
article img { width: 7em; height: 7em; object-fit: contain }
"""


@dataclass
class PostColumns:
    """Where a tagged row has its text and its images."""

    text: str
    images: Sequence[str]
    folder: Path
    fetch_urls: bool


def _examples(file: TaggedFile, counts: Counts, names: Sequence[Name]) -> dict[Name, list[TaggedPost]]:
    """Each name's first posts with a box, and its first without one."""
    found: dict[Name, tuple[list[TaggedPost], list[TaggedPost]]] = {name: ([], []) for name in names}
    for post in file.posts():
        for name, own in counts.names_in(post).items():
            if name in found and len(posts := found[name][not any(one.sightings for one in own)]) < POSTS_PER_NAME:
                posts.append(TaggedPost(post.place, post.record, own))
    return {name: (boxed + plain)[:POSTS_PER_NAME] for name, (boxed, plain) in found.items()}


def _crop(post: TaggedPost, mention: Entity, columns: PostColumns) -> str:
    images = images_in([cell(post.record, column) for column in columns.images], columns.folder)
    if not 0 <= mention.sightings[0].image_index < len(images):
        raise ImageError("the row names no such image")
    if is_url(image := images[mention.sightings[0].image_index]) and not columns.fetch_urls:
        raise ImageError("the image is a URL; add --fetch_urls to download it")
    picture = load_image(image, DECODED_SIDE)
    left, top, right, bottom = mention.sightings[0].box
    if not (0 <= left < right <= picture.size[0] and 0 <= top < bottom <= picture.size[1]):
        raise ImageError("the box lies outside the image, so that is not the image that was tagged")
    scale = picture.image.width / picture.size[0]
    crop = picture.image.crop((int(left * scale), int(top * scale), int(right * scale + 1), int(bottom * scale + 1)))
    return f'<img alt="The box of {escape(mention.word)}" src="{jpeg_uri(crop, CROP_SIDE)}">'


def _marks(text: str, mentions: Sequence[Entity]) -> list[Mark]:
    """A CSV's apostrophe and UTF-16 offsets both put a start too late, so the word is sought backwards from it."""
    starts = [(text.rfind(one.word, 0, one.start + len(one.word)), one) for one in mentions if one.start is not None]
    return [(start, start + len(mention.word), "name", "") for start, mention in starts[:3] if start >= 0]


def _article(post: TaggedPost, columns: PostColumns, faults: list[str]) -> str:
    text, note, crop = cell(post.record, columns.text), post.place, ""
    if boxed := next((mention for mention in post.entities if mention.sightings), None):
        note += ", spotted by the watch list" * (boxed.type == UNTYPED)
        try:
            crop = _crop(post, boxed, columns)
        except ImageError as error:
            faults.append(f"{post.place}: {error}")
            note += ", with a box in an image that could not be read"
    shown = marked_text(text, _marks(text, post.entities)) if isinstance(text, str) else ""
    return f'<article>{crop}<p><span dir="auto">{shown}</span><small>{note}</small></p></article>'


def _chart(kind: str, names: Sequence[Name], anchors: dict[Name, str]) -> str:
    longest, rows = max(name.posts + name.spotted for name in names), []
    for name in names:
        parts = {"seen": name.seen, "named": name.posts - name.seen, "spotted": name.spotted}
        bar = "".join(f'<i class="{part}" style="width:{n / longest:.1%}"></i>' for part, n in parts.items() if n)
        count = f"{name.posts:,}" + f" + {name.spotted:,}" * bool(name.spotted)
        rows.append(
            f'<a href="#{anchors[name]}" title="{_facts(name)}"><bdi>{escape(name.name)}</bdi>'
            f'<span class="bar">{bar}</span><small>{count}</small></a>'
        )
    return f"<section><h2>{escape(kind)}</h2>{''.join(rows)}</section>"


def _facts(name: Name) -> str:
    spotted = f", spotted in {name.spotted:,}" * bool(name.spotted)
    return f"named in {name.posts:,} post{'s' * (name.posts != 1)}, seen in {name.seen:,}{spotted}"


def _heading(name: Name, anchor: str) -> str:
    variants = ", ".join(f"<bdi>{escape(form)}</bdi> ({count:,})" for form, count in name.variants())
    merged = f"<p><small>Also counted here: {variants}</small></p>" if variants else ""
    facts = f"<small>{escape(name.type)}, {_facts(name)}</small>"
    return f'<h3 id="{anchor}"><bdi>{escape(name.name)}</bdi> {facts}</h3>{merged}'


def write_report_page(path: Path, file: TaggedFile, counts: Counts, columns: PostColumns, top: int) -> None:
    ranked, types = counts.ranked, defaultdict[str, list[Name]](list)
    for name in ranked:
        if len(types[name.type]) < top or name.spotted:
            types[name.type].append(name)
    anchors = {name: f"name{at}" for at, name in enumerate(name for names in types.values() for name in names)}
    keys = {"seen": "named, and seen in the picture", "named": "only named"}
    keys |= {"spotted": "spotted by the watch list"} if any(name.spotted for name in ranked) else {}
    faults: list[str] = []
    body = [
        f"<p>{counts.posts:,} posts mention {sum(name.posts > 0 for name in ranked):,} names. Bars count posts.</p>",
        '<p class="key">'
        + "".join(f'<span><i class="{key}"></i>{words}</span>' for key, words in keys.items())
        + "</p>",
        '<div class="charts">' + "".join(_chart(kind, names, anchors) for kind, names in types.items()) + "</div>",
        f"<h2>Up to {POSTS_PER_NAME} posts of each name</h2>" * bool(ranked),
    ]
    for name, posts in _examples(file, counts, list(anchors)).items():
        body += [_heading(name, anchors[name]), *(_article(post, columns, faults) for post in posts)]
    save_page(path, f"Names in {file.path.name}", "".join(body), STYLE)
    if faults:
        logger.warning(
            f"{len(faults)} boxes are not shown; see --images_dir and --image_column. The first: {faults[0]}"
        )
