"""Scores brands that are looked for in photos: each photo's own, and the others of its corpus."""

from collections.abc import Sequence
from typing import Any

from tqdm.auto import tqdm

from ..data.corpora.rows import Row
from ..inference.pipeline_mner import PortablePipeline
from .grounded_metrics import hits
from .metrics import prf


def score_watch_list(ner: PortablePipeline, rows: Sequence[Row]) -> dict[str, Any]:
    """`spot` with every entity name of the corpus on the list. A name is right if the photo shows it."""
    shown = [{row["text"][e["start"] : e["end"]]: e["boxes"] for e in row["entities"] if e["boxes"]} for row in rows]
    names = sorted({name for own in shown for name in own})
    spotted = [ner.spot(row["image"], names) for row in tqdm(rows, desc="Spotting", unit="image", leave=False)]
    pairs = [(found, own.get(found["name"])) for own, seen in zip(shown, spotted, strict=True) for found in seen]
    totals = len(pairs), sum(map(len, shown))
    return {
        "name": prf(sum(boxes is not None for _, boxes in pairs), *totals),
        "name and box": prf(sum(boxes is not None and hits(found["box"], boxes) for found, boxes in pairs), *totals),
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
