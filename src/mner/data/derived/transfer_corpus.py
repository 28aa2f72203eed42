"""MRC-MNER's transfer corpus, which teaches a grounder to answer the type queries."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import datasets
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from ...hub.quiet import quiet_loading
from ...modeling.fast_linear import fast_linear
from ...processing.batching import TOKENS_PER_BATCH, length_batches
from ..corpora.builder import IMAGE_SUFFIXES
from ..corpora.catalog import Corpus
from ..corpora.rows import PHRASE_FEATURES, Row
from ..corpora.voc import read_boxes


@torch.inference_mode()
def mean_embeddings(encoder: str, texts: Sequence[str]) -> Tensor:
    with quiet_loading():
        tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    vectors = torch.empty(len(texts), model.config.hidden_size)
    for indices in length_batches([len(ids) for ids in tokenizer(list(texts))["input_ids"]], None, TOKENS_PER_BATCH):
        batch = tokenizer([texts[at] for at in indices], padding=True, truncation=True, return_tensors="pt")
        with fast_linear(model.device):
            states = model(**batch).last_hidden_state
        vectors[indices] = (states * batch["attention_mask"][..., None]).sum(1).float()
    return F.normalize(vectors, dim=1)


def split_of(image_name: str, shares: tuple[int, int] = (90, 95)) -> str:
    """By a hash of the name, so an image's split does not depend on which others are there."""
    percentile = int(hashlib.sha256(image_name.encode()).hexdigest(), 16) % 100
    return "train" if percentile < shares[0] else "validation" if percentile < shares[1] else "test"


def own_rows(boxes_dir: Path, images_dir: Path, queries: dict[str, str]) -> Iterator[Row]:
    """Pascal VOC files whose object names are entity types. Each box answers its type's query."""
    images = {path.stem: str(path.resolve()) for path in images_dir.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES}
    if not (files := sorted(boxes_dir.glob("*.xml"))):
        raise FileNotFoundError(f"{boxes_dir} holds no Pascal VOC .xml file")
    for xml in files:
        if xml.stem not in images:
            raise FileNotFoundError(f"{xml}: {images_dir} has no image called {xml.stem}")
        phrases = []
        for label, boxes in read_boxes(xml, images[xml.stem]).items():
            if (name := label.upper().replace("OTHER", "MISC")) not in queries:
                raise ValueError(f"{xml}: unknown label {label!r}; accepted: {', '.join(queries)}")
            phrases.append({"phrase": queries[name], "type": name, "boxes": boxes})
        if phrases:
            yield {"id": xml.stem, "source": xml.name, "phrases": phrases, "image": images[xml.stem]}


def build_transfer(
    flickr: Corpus, queries: dict[str, str], encoder: str, cut: float, max_images: int | None, own: Sequence[Row] = ()
) -> tuple[datasets.DatasetDict, dict[str, Any]]:
    """The corpus, and a report of what the similarity cut picked.

    Flickr's images keep their splits, so a grounder trained on Flickr has not seen this corpus's test images.
    """
    source = {str(split): flickr.rows(str(split))[:max_images] for split in flickr.splits}
    phrases = sorted({item["phrase"] for rows in source.values() for row in rows for item in row["phrases"]})
    names, vectors = list(queries), mean_embeddings(encoder, [*queries.values(), *phrases])
    similarity, nearest = (vectors[len(names) :] @ vectors[: len(names)].T).max(1)
    picked = {phrase: names[at] for phrase, at, value in zip(phrases, nearest, similarity, strict=True) if value > cut}
    splits: dict[str, list[Row]] = {}
    counts, kinds = Counter[str](), {name: Counter[str]() for name in names}
    for split, rows in source.items():
        for row in rows:
            items = [item for item in row["phrases"] if item["phrase"] in picked]
            for item in items:
                counts[picked[item["phrase"]]] += 1
                kinds[picked[item["phrase"]]][item["type"]] += 1
            typed = [item | {"type": picked[item["phrase"]]} for item in items]
            if typed:
                copies = [item | {"phrase": queries[item["type"]]} for item in typed]
                splits.setdefault(split, []).append(row | {"phrases": typed + copies})
    for row in own:
        splits.setdefault(split_of(row["id"]), []).append(row)
    if not splits:
        raise ValueError(f"no phrase is more similar to a query than {cut}; the highest is {similarity.max():.2f}")
    report = {
        "encoder": encoder,
        "similarity": cut,
        "distinct_phrases": len(phrases),
        "distinct_phrases_above": {str(step / 20): int((similarity > step / 20).sum()) for step in range(4, 17)},
        "picked_by_type": {name: counts[name] for name in names},
        "flickr_types_picked": {name: dict(kinds[name].most_common()) for name in names},
        "own_images": len(own),
        "samples": {split: sum(len(row["phrases"]) for row in rows) for split, rows in splits.items()},
    }
    built = {split: datasets.Dataset.from_list(rows, features=PHRASE_FEATURES) for split, rows in splits.items()}
    return datasets.DatasetDict(built), report
