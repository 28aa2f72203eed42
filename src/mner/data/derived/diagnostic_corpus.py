"""A synthetic diagnostic: neutral sentences whose name has the type that the picture shows, and nothing else tells."""

import io
import random
from collections.abc import Sequence
from typing import Any

import datasets

from ...processing.media.images import load_image
from ..corpora.catalog import Corpus
from ..corpora.rows import POST_FEATURES, Row, text_row
from .transfer_corpus import split_of

TYPES = {"people": "person", "animals": "animal", "vehicles": "vehicle"}
SENTENCES = ("Look at {}!", "This is {}.", "Here comes {} again", "Say hello to {}", "A photo of {} from today")
NAMES = ("Milo", "Luna", "Max", "Bella", "Rocky", "Daisy", "Oscar", "Ruby", "Charlie", "Pepper", "Ziggy", "Nova")
SPLIT_SHARES = {"train": 1.0, "validation": 0.25, "test": 0.5}
PADDING = 0.1  # of the box, on each side
MIN_SIDE = 0.25  # of the image; smaller boxes show too little


def _crop(row: Row, kind: str) -> bytes | None:
    """The padded crop of the image's largest box of a kind, if that is large enough."""
    boxes = [box for item in row["phrases"] if item["type"] == kind for box in item["boxes"]]
    if not boxes or row["image"] is None:
        return None
    left, top, right, bottom = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    image, encoded = load_image(row["image"]).image, io.BytesIO()
    if right - left < MIN_SIDE * image.width or bottom - top < MIN_SIDE * image.height:
        return None
    across, down = PADDING * (right - left), PADDING * (bottom - top)
    padded = (
        max(0, left - across),
        max(0, top - down),
        min(image.width, right + across),
        min(image.height, bottom + down),
    )
    image.crop(padded).save(encoded, "JPEG", quality=95)
    return encoded.getvalue()


def _posts(rows: Sequence[Row], per_type: int, generator: random.Random) -> list[Row]:
    crops: dict[str, list[tuple[str, bytes]]] = {}
    for kind in TYPES:
        crops[kind] = []
        for row in rows:
            if len(crops[kind]) < per_type and (crop := _crop(row, kind)) is not None:
                crops[kind].append((row["id"], crop))
    posts = []
    for trio in zip(*crops.values(), strict=False):
        # Every sentence appears once with each type, so the text says nothing about the type.
        sentence, name = generator.choice(SENTENCES), generator.choice(NAMES)
        start = sentence.index("{}")
        for label, (image_id, crop) in zip(TYPES.values(), trio, strict=True):
            post = text_row(f"{image_id}#{label}", sentence.format(name), [(start, start + len(name), label)])
            posts.append(post | {"image": {"bytes": crop, "path": None}})
    return posts


def build_diagnostic(flickr: Corpus, per_type: int, seed: int = 0) -> tuple[datasets.DatasetDict, dict[str, Any]]:
    """Balanced, with `per_type` training posts of each type. Splits are by source image."""
    generator = random.Random(seed)
    rows = [row for split in flickr.splits for row in flickr.rows(str(split))]
    generator.shuffle(rows)
    splits = datasets.DatasetDict()
    for split, share in SPLIT_SHARES.items():
        own = [row for row in rows if split_of(row["id"], (55, 70)) == split]
        if not (posts := _posts(own, max(1, round(share * per_type)), generator)):
            raise ValueError(f"too few large boxes of {', '.join(TYPES)} to fill the {split} split")
        splits[split] = datasets.Dataset.from_list(posts, features=POST_FEATURES)
    return splits, {"seed": seed, "posts": {split: len(posts) for split, posts in splits.items()}}
