"""Keeps the posts that a model trained on out of its score, where corpora share posts across their splits."""

from pathlib import Path
from typing import Any

from ..data.corpora.catalog import FOLDER_NAMES, load_corpus
from ..data.corpora.conventions import SHARES_POSTS_WITH
from ..data.corpora.rows import Row
from .provenance import all_data
from .splits import identity_of


def _folder_of(name: str, near: Path) -> Path | None:
    """`near` holds the corpora, or is one of them, which lies up to two folders down."""
    places = (place / FOLDER_NAMES.get(name, name) for place in (near.resolve(), *near.resolve().parents[:2]))
    return next((place for place in places if place.is_dir()), None)


def _keys(row: Row) -> set[object]:
    """The same tweet may be split into other words, or be posted twice under two IMGIDs."""
    return {identity_of(row), *([("IMGID", row["id"])] if row["id"] != row["source"] else [])}


def unseen_rows(rows: list[Row], corpus: str, provenance: dict[str, Any], data_dir: Path) -> list[Row]:
    """Of dev or test rows, those that are in no train split that the model's `provenance` names."""
    seen = set[object]()
    for name, facts in all_data(provenance).items():
        if name in SHARES_POSTS_WITH.get(corpus, ()) and corpus not in facts.get("kept_out", ()):
            if (folder := _folder_of(name, data_dir)) is None:
                raise FileNotFoundError(
                    f"the model trained on {name}, which shares posts with {corpus}; put {FOLDER_NAMES.get(name, name)}"
                    f" in {data_dir} so that those can be left out, or add --keep_seen_posts to score them too"
                )
            seen.update(*map(_keys, load_corpus(name, folder).rows("train")))
    if not (unseen := [row for row in rows if not seen or seen.isdisjoint(_keys(row))]):
        raise ValueError(f"the model trained on every one of these posts of {corpus}")
    return unseen
