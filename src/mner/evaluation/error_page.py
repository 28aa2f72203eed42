"""Draws a model's misses and false hits on their posts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ..data.corpora.rows import Row
from ..data.pages import Mark, jpeg_uri, marked_text, save_page
from ..data.row_images import has_image
from ..processing.media.images import ImageError, load_image

POSTS_ON_THE_PAGE = 500
THUMBNAIL_SIDE = 200
KINDS = {"missed": "missed", "spurious": "false hits", "boundary": "wrong edges", "type": "wrong types"}
STYLE = """
article p { line-height: 2 }
article img { max-width: 30% }
mark { background: none }
mark.gold { background: color-mix(in srgb, var(--blue) 25%, transparent) }
mark.predicted { border-bottom: 3px solid var(--red) }
mark.right { border-bottom: 1px dotted var(--faint) }
b { margin-left: .3em; font-size: .7em; white-space: nowrap }
b.gold { color: var(--blue) }
b.predicted { color: var(--red) }
b.right { color: var(--faint) }
"""
KEY = (
    '<p><mark class="gold">In the corpus, and not found.</mark> <mark class="predicted">Found, and not in the corpus.'
    '</mark> <mark class="right">Right.</mark></p>'
)


def _marks(row: Row, errors: Sequence[Row]) -> list[Mark]:
    wrong = [
        (span["start"], span["start"] + len(span["word"]), side, span["type"])
        for error in errors
        for side in ("gold", "predicted")
        if (span := error[side])
    ]
    gold = [(entity["start"], entity["end"], entity["type"]) for entity in row["entities"]]
    return wrong + [(start, end, "right", kind) for start, end, kind in gold if (start, end, "gold", kind) not in wrong]


def _thumbnail(row: Row) -> str:
    try:
        image = load_image(row["image"], THUMBNAIL_SIDE).image if has_image(row) else None
    except ImageError:
        return "<small>The image could not be read.</small>"
    return "" if image is None else f'<img alt="The image of the post" src="{jpeg_uri(image, THUMBNAIL_SIDE)}">'


def _article(row: Row, errors: Sequence[Row]) -> str:
    note = f"{escape(row['source'])}: {', '.join(error['kind'] for error in errors)}"
    text = marked_text(row["text"], _marks(row, errors))
    return f'<article><p><span dir="auto">{text}</span><small>{note}</small></p>{_thumbnail(row)}</article>'


def write_error_page(path: Path, rows: Sequence[Row], errors: Sequence[Row]) -> None:
    """`errors` are those of `score_posts` on these same `rows`. The posts with the most come first."""
    by_source: dict[str, list[Row]] = defaultdict(list)
    for error in errors:
        by_source[error["source"]].append(error)

    def errors_in(row: Row) -> list[Row]:
        """Several rows may have one source, so an error's words must also be in the row's text."""
        spans = [(error, error["gold"] or error["predicted"]) for error in by_source.get(row["source"], ())]
        return [error for error, span in spans if row["text"].startswith(span["word"], span["start"])]

    posts = sorted(((row, found) for row in rows if (found := errors_in(row))), key=lambda post: -len(post[1]))
    counts = Counter(error["kind"] for error in errors)
    summary = f"{len(posts):,} of {len(rows):,} posts have errors: "
    summary += ", ".join(f"{counts[kind]:,} {words}" for kind, words in KINDS.items()) + "."
    if len(posts) > POSTS_ON_THE_PAGE:
        summary += f" The {POSTS_ON_THE_PAGE} with the most are shown."
    articles = "".join(_article(*post) for post in posts[:POSTS_ON_THE_PAGE])
    save_page(path, "Errors", f"<p>{summary}</p>{KEY}{articles}", STYLE)
