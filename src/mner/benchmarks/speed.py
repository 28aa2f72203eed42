"""The built-in models against a plain tagger, and against the published design."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from transformers import pipeline

from ..inference.installed_pipeline import load_pipeline
from .timing import System, compare, interleave, with_ratios
from .variants import published_design

PEER = "dslim/bert-base-NER"
PEER_BATCH_SIZES = (1, 4, 8, 16, 32)
SINGLE_TEXTS, SINGLE_IMAGES = 40, 4


def peer_system(name: str, batch_size: int = 1) -> Any:
    return pipeline("token-classification", name, aggregation_strategy="simple", batch_size=batch_size, device="cpu")


def own_system(model: str, backend: str, images: bool = True) -> System:
    return load_pipeline(model, images, backend=backend, device="cpu")


def text_speed(
    texts: list[str], models: Sequence[str], backends: Sequence[str], peer: str, rounds: int
) -> dict[str, Any]:
    tagger, probe = peer_system(peer), texts[:64]
    tagger(probe[:2])
    trials = interleave({str(size): partial(tagger, probe, batch_size=size) for size in PEER_BATCH_SIZES}, 1)
    best = int(min(trials, key=trials.__getitem__))
    ours = {
        f"{model} {backend}": partial(own_system, model, backend, False) for model in models for backend in backends
    }
    for make in ours.values():
        make()  # exports happen here, outside the processes whose memory is measured
    results = compare({"peer": partial(peer_system, peer, best), **ours}, texts, texts[:SINGLE_TEXTS], rounds)
    return {
        "posts": len(texts),
        "peer": peer,
        "peer_batch_size": best,
        "peer_posts_per_second_by_batch_size": {size: len(probe) / seconds for size, seconds in trials.items()},
        "systems": with_ratios(results, "peer"),
    }


def image_speed(posts: list[Any], model: str, backends: Sequence[str], rounds: int) -> dict[str, Any]:
    # A post with no entity skips the image pass; timing only the others keeps the comparison from flattering us.
    found = own_system(model, "torch")([post["text"] for post in posts])
    if not (posts := [post for post, entities in zip(posts, found, strict=True) if entities]):
        raise ValueError("no post has both an image and an entity")
    ours = {f"{model} {backend}": partial(own_system, model, backend) for backend in backends}
    for make in ours.values():
        make()(posts[:1])
    results = compare({"published": partial(published_design, model), **ours}, posts, posts[:SINGLE_IMAGES], rounds)
    return {"posts": len(posts), "systems": with_ratios(results, "published")}
