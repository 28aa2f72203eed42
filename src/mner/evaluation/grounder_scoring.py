"""Scores a grounder on a corpus of phrases."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..data.corpora.catalog import Corpus
from ..data.corpora.rows import Row
from ..data.row_images import check_images, perceive_rows
from ..perception.perceiver import Perceiver
from .grounded_metrics import fixed_box_baselines, grounding_scores

RECALL_AT = 4


def phrase_rows(corpus: Corpus, rows: list[Row], allow_missing: bool) -> list[Row]:
    if "phrases" not in rows[0]:
        raise ValueError(
            f"the corpus {corpus.name} has no phrases; grounding takes flickr30k_phrases or a transfer corpus"
        )
    check_images(rows, allow_missing)
    if not (kept := [row for row in rows if row["image"] is not None]):
        raise ValueError(f"no row of {corpus.name} has its image; set images_dir")
    return kept


@torch.no_grad()
def embed_phrases(eyes: Perceiver, rows: Sequence[Row]) -> dict[str, Tensor]:
    phrases = list(dict.fromkeys(item["phrase"] for row in rows for item in row["phrases"]))
    return dict(zip(phrases, eyes.phrases(phrases).cpu(), strict=True))


@torch.no_grad()
def ground_rows(eyes: Perceiver, rows: Sequence[Row], embedded: dict[str, Tensor], k: int) -> list[Row]:
    """Each phrase with the regions found for it, and its image's size."""
    results = []
    for row, shown in perceive_rows(eyes, rows, "Grounding"):
        phrases = torch.stack([embedded[item["phrase"]] for item in row["phrases"]])
        for item, regions in zip(row["phrases"], eyes.ground(shown, phrases, k), strict=True):
            results.append(item | {"regions": regions, "size": shown.prepared.frame.size})
    return results


def score_grounded(items: Sequence[Row], k: int) -> dict[str, float]:
    return grounding_scores([item["regions"] for item in items], [item["boxes"] for item in items], k)


def score_phrases(eyes: Perceiver, rows: Sequence[Row], k: int = RECALL_AT) -> dict[str, Any]:
    items = ground_rows(eyes, rows, embed_phrases(eyes, rows), k)
    names = sorted({item["type"] for item in items})
    fractions = [(torch.tensor(item["boxes"]) / torch.tensor(item["size"] * 2)).tolist() for item in items]
    return score_grounded(items, k) | {
        "images": len(rows),
        "image_size": eyes.grounder.config.image_size,
        "by_type": {name: score_grounded([item for item in items if item["type"] == name], k) for name in names},
        "baselines": fixed_box_baselines(fractions),
    }
