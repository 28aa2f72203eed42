"""Scores names that are looked for in photos without a text: a watch list, a catalogue's examples, or any name."""

from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm

from ..data.corpora.rows import Row
from ..inference.pipeline_mner import PortablePipeline
from ..processing.catalogues import Catalogue
from ..processing.posts import Post
from .grounded_metrics import hits
from .metrics import prf
from .picture_name_metrics import is_complete, picture_name_scores, watch_list_scores, watched_names
from .scoring import predict_rows

POSTS_PER_CHUNK = 64


def _spotted(ner: PortablePipeline, posts: Sequence[Post], catalogue: Any) -> list[list[Row]]:
    def stop(_: int, error: Exception) -> None:
        raise error

    options = ner.options(catalogue=catalogue, picture_names=False)
    starts = tqdm(range(0, len(posts), POSTS_PER_CHUNK), "Spotting", unit_scale=POSTS_PER_CHUNK, leave=False)
    return [spotted for at in starts for _, spotted in ner.tag(posts[at : at + POSTS_PER_CHUNK], options, stop)]


def score_picture_names(ner: PortablePipeline, rows: Sequence[Row]) -> dict[str, Any]:
    rows = list(filter(is_complete, rows))
    return picture_name_scores(rows, predict_rows(ner, rows, picture_names=True))


def score_watch_list(ner: PortablePipeline, rows: Sequence[Row]) -> dict[str, Any]:
    """Where posts list their `unmentioned` names, the list is the organizations among those, and each post is tagged
    with it. Otherwise it is every entity name of the corpus, and the photos are given alone."""
    if complete := list(filter(is_complete, rows)):
        spotted = _spotted(ner, [Post(row["text"], row["image"]) for row in complete], watched_names(complete))
        return {"name": watch_list_scores(complete, [[one["name"] for one in own] for own in spotted])}
    shown = list(map(_boxes_by_name, rows))
    spotted = _spotted(ner, [Post("", row["image"]) for row in rows], sorted({name for own in shown for name in own}))
    pairs = [(found, own.get(found["name"])) for own, seen in zip(shown, spotted, strict=True) for found in seen]
    totals = len(pairs), sum(map(len, shown))
    return {
        "name": prf(sum(boxes is not None for _, boxes in pairs), *totals),
        "name and box": prf(sum(boxes is not None and hits(found["box"], boxes) for found, boxes in pairs), *totals),
    }


def _boxes_by_name(row: Row) -> dict[str, list[list[float]]]:
    return {row["text"][one["start"] : one["end"]]: one["boxes"] for one in row["entities"] if one["boxes"]}


def score_catalogue(ner: PortablePipeline, rows: Sequence[Row], catalogue: Catalogue) -> dict[str, float]:
    """The photos alone, against a catalogue whose ids are the labels' names. Each figure is a percent of photos.

    A photo has the right brand if its surest hit is labelled in it, and a false hit if any hit is not.
    """
    spotted, ids = _spotted(ner, [Post("", row["image"]) for row in rows], catalogue), {one.id for one in catalogue}
    right = boxed = false = listed = 0
    for row, found in zip(rows, spotted, strict=True):
        labelled = _boxes_by_name(row) | {one["word"]: one["boxes"] for one in row.get("unmentioned") or ()}
        shown = {key: boxes for key in ids for name, boxes in labelled.items() if name.casefold() == key.casefold()}
        listed += bool(shown)
        false += any(one["id"] not in shown for one in found)
        if found and found[0]["id"] in shown:
            right, boxed = right + 1, boxed + hits(found[0]["box"], shown[found[0]["id"]])
    return {
        "right": 100 * right / max(listed, 1),
        "right_box": 100 * boxed / max(listed, 1),
        "false_hit": 100 * false / len(rows),
        "with_brand": listed,
        "photos": len(rows),
    }


def with_other_names(rows: Sequence[Row]) -> list[Row]:
    """Each photo with the text of a post that names something else, taken in turn. Nothing named is then visible."""
    texts = list({row["text"]: row for row in rows}.values())
    swapped = []
    for number, row in enumerate(rows):
        others = [other for other in texts if other["text"] != row["text"]]
        other = others[number % len(others)]
        entities = [entity | {"boxes": [], "visible": False} for entity in other["entities"]]
        swapped.append(other | {"image": row["image"], "entities": entities})
    return swapped
