"""What a long list of labels or a large catalogue adds to a post's time."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..processing.catalogues import as_catalogue
from .timing import interleave

KINDS = ("red", "green", "blue", "old", "new", "small", "large", "local", "foreign", "public")
THINGS = ("drug", "club", "river", "car", "award", "film", "bank", "law", "disease", "team")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
FEW_LABELS, FEW_ENTRIES, ENCODED_NAMES = 4, 10, 96


def made_up_names() -> Iterator[str]:
    draw = random.Random(0)
    while True:
        yield " ".join("".join(draw.sample(SYLLABLES, size)).title() for size in (3, 2))


def _growth(work: Callable[[Any], Any], lists: Sequence[Any], rounds: int) -> dict[str, Any]:
    jobs = {str(len(listed)): partial(work, listed) for listed in lists}
    interleave(jobs, 1)  # fills the caches
    fewest, most = (seconds := interleave(jobs, rounds)).values()
    return {"seconds": seconds, "cost_of_most_against_fewest": most / fewest}


def label_costs(texts: list[str], model: str, backend: str, rounds: int) -> dict[str, Any]:
    ner = load_pipeline(model, images=False, backend=backend, device="cpu")
    labels = [f"{kind} {thing}" for thing in THINGS for kind in KINDS]
    growth = _growth(lambda listed: ner(texts, labels=listed), [labels[:FEW_LABELS], labels], rounds)
    return {"posts": len(texts), backend: growth}


class _Blender:
    """Encodes the first names, and while `is_on` gives later ones blends of their vectors, which takes no time."""

    def __init__(self, encode: Callable[[Tensor], Tensor]) -> None:
        self.encode, self.is_on, self.known = encode, True, list[Tensor]()

    def __call__(self, ids: Tensor) -> Tensor:
        if not self.is_on or len(self.known) < ENCODED_NAMES:
            self.known += (vectors := self.encode(ids))
            return vectors
        known = torch.stack(self.known)
        return F.normalize(known[torch.randint(len(known), (2, len(ids)))].sum(0) - known.mean(0))


def catalogue_costs(
    posts: list[Any], texts: list[str], model: str, backend: str, rounds: int, entries: int
) -> dict[str, Any]:
    """The names are made up, so that both catalogues give the posts the same entities. Encoding them is not timed."""
    source = load_pipeline(model, backend=backend, device="cpu")
    blender = _Blender((own := source.engine.encoders).names)
    encoders = replace(own, names=blender, arithmetic=f"{own.arithmetic}-blended")  # which keeps caches apart
    ner = MnerPipeline(source.model, backend, processor=source.processor, encoders=encoders, device="cpu")
    typed = zip(made_up_names(), cycle(ner.model.config.entity_types))
    listed = [{"id": str(at), "name": name, "type": kind} for at, (name, kind) in enumerate(islice(typed, entries))]
    catalogues = [as_catalogue(listed[:FEW_ENTRIES]), as_catalogue(listed)]

    def costs(inputs: list[Any]) -> dict[str, Any]:
        return {"posts": len(inputs)} | _growth(lambda known: ner(inputs, catalogue=known), catalogues, rounds)

    for catalogue in catalogues:
        ner(posts[0], catalogue=catalogue)
    blender.is_on = False
    return {"backend": backend, "with_photos": costs(posts), "text": costs(texts)}
