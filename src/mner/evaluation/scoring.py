"""Scores a pipeline on a corpus's posts."""

import random
from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm

from ..data.corpora.rows import Row, once_a_post
from ..data.row_images import check_images, has_image
from ..inference.engine import Engine
from ..inference.pipeline_mner import PortablePipeline
from ..inference.tagged import Tagged
from ..processing.entities import Entity
from ..processing.posts import Post
from .analysis import analyse, by_novelty
from .box_metrics import box_scores
from .grounded_metrics import grounded_scores, without_boxes_below
from .metrics import span_scores


def has_boxes(rows: Sequence[Row]) -> bool:
    return any(entity["boxes"] for row in rows for entity in row["entities"])


def gold_of(row: Row, engine: Engine) -> Tagged:
    """The post as if the reader had found just its labelled entities."""
    spans = [(entity["type"], entity["start"], entity["end"]) for entity in row["entities"]]
    entities = [Entity(name, row["text"][start:end], start, end) for name, start, end in spans]
    return Tagged(Post(row["text"]), engine.processor.types_of(engine.model.config), entities)


def marked_in(row: Row, entities: list[Row]) -> list[Row]:
    """An entity of a type that the post's corpus does not mark counts neither way."""
    marked = row.get("marked_types")
    return [entity for entity in entities if marked is None or entity["type"] in marked]


def predict_rows(ner: PortablePipeline, rows: Sequence[Row], **options: Any) -> list[list[Row]]:
    """The pipeline's entities, with the type under the key that corpora use."""
    found = tqdm(
        ner(iter(rows), **{"picture_names": False} | options), total=len(rows), desc="Tagging", unit="post", leave=False
    )
    typed = [[entity | {"type": entity["entity_group"]} for entity in entities] for entities in found]
    return list(map(marked_in, rows, typed))


def shuffle_images(rows: Sequence[Row], seed: int) -> list[Row]:
    images = random.Random(seed).sample([row["image"] for row in rows], len(rows))
    return [row | {"image": image} for row, image in zip(rows, images, strict=True)]


def score_posts(
    ner: PortablePipeline, rows: list[Row], allow_missing_images: bool = False, train: Sequence[Row] = ()
) -> dict[str, Any]:
    """Span scores and their analysis, and the grounded scores where the posts have images and gold boxes."""
    config, labels = ner.model.config, ner.options().labels
    types = [label.name for label in labels] if labels else config.entity_types
    gold_types = {entity["type"] for row in rows for entity in row["entities"]}
    if gold_types and gold_types.isdisjoint(types):
        raise ValueError(f"the corpus has the types {sorted(gold_types)}, and the model {types}")
    tells = any("visible" in entity for row in rows for entity in row["entities"])
    grounded = ner.model.grounder is not None and (has_boxes(rows) or tells) and any(map(has_image, rows))
    if config.fusion or grounded:
        # Without fusion, a post that never had an image is an ordinary post. One with boxes must have had one.
        check_images([row for row in rows if config.fusion or row["image"] or has_boxes([row])], allow_missing_images)
    else:
        rows = [row | {"image": None} for row in rows]
    found, gold = predict_rows(ner, rows), [row["entities"] for row in rows]
    posts, named = once_a_post(rows), [one for row, one in zip(rows, found, strict=True) if once_a_post([row])]
    scores: dict[str, Any] = span_scores(named, [post["entities"] for post in posts]) | analyse(posts, named)
    scores["posts"] = len(posts)
    if train:
        scores["by_novelty"] = by_novelty(posts, named, train)
    if grounded:
        scores["grounded"] = grounded_scores(found, gold)
        scores["grounded"]["gmner_never_a_box"] = grounded_scores(without_boxes_below(found, 2), gold)["gmner"]
        scores["boxes"] = box_scores(rows, found)
    return scores
