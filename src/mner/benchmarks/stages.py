"""What a post with a photo costs, stage by stage, against the grounder alone; and what many labels or names add."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..processing.boxes.box_finder import BoxFinder
from ..processing.boxes.cue_box_finder import CueBoxFinder
from ..processing.boxes.region_finder import RegionFinder
from .timing import interleave, seconds_of

KINDS = ("red", "green", "blue", "old", "new", "small", "large", "local", "foreign", "public")
THINGS = (
    *("drug", "club", "river", "car", "award", "film", "bank", "law", "disease", "team"),
    *("tool", "song", "city", "game", "food", "ship", "plant", "font", "tax", "boat"),
)


def _without_linker(model: str) -> MnerPipeline:
    """As a checkpoint of format version 1 gives boxes: one image pass and the entities' words, in torch."""
    ner = load_pipeline(model, device="cpu")
    ner.model.config.hide_person_names = False
    ner.box_finder = BoxFinder(RegionFinder(ner.model.grounder, ner.processor.grounder_tokenizer), ner.model.config)
    return ner


def _clock(owner: object, method: str, stage: str, spent: Counter[str]) -> None:
    work = getattr(owner, method)

    def timed(*args: Any, **kwargs: Any) -> Any:
        started = time.perf_counter()
        result = work(*args, **kwargs)
        spent[stage] += time.perf_counter() - started  # type: ignore[assignment]
        return result

    setattr(owner, method, timed)


def _clocked(ner: MnerPipeline) -> Counter[str]:
    finder, spent = ner.box_finder, Counter[str]()
    assert finder is not None
    stages: list[tuple[object, str, str]] = [(ner.span_finder, "score", "reader")]
    stages += [(finder.regions, "image_pass", "grounder"), (finder.regions, "embed", "phrases")]
    if isinstance(finder, CueBoxFinder):
        stages += [(finder, "read", "ocr"), (finder.looks, "crop_pass", "crops"), (finder.looks, "name_pass", "names")]
    for stage in stages:
        _clock(*stage, spent)
    return spent


def stage_costs(posts: list[Any], model: str, backends: Sequence[str]) -> dict[str, Any]:
    """Each post goes once through each system in turn, so no cache has seen it and all share the machine's moods."""
    systems = {"grounder alone": _without_linker(model)}
    systems |= {f"{model} {backend}": load_pipeline(model, backend=backend, device="cpu") for backend in backends}
    for ner in systems.values():
        for graph in ner.graphs:
            graph.session  # noqa: B018
        ner.link("Acme", [{"start": 0, "end": 4, "entity_group": "ORG"}], posts[0]["image"])
    stages, totals = {name: _clocked(ner) for name, ner in systems.items()}, dict.fromkeys(systems, 0.0)
    for post in posts:
        for name, ner in systems.items():
            totals[name] += seconds_of(partial(ner, post))
    return {
        name: {
            "seconds_a_post": total / len(posts),
            "cost_against_grounder_alone": total / totals["grounder alone"],
            "percent_by_stage": {stage: 100 * seconds / total for stage, seconds in stages[name].items()}
            | {"rest": 100 * (1 - stages[name].total() / total)},
        }
        for name, total in totals.items()
    }


def _growth(work: Callable[[list[str]], Any], lists: Sequence[list[str]], rounds: int) -> dict[str, Any]:
    jobs = {str(len(listed)): partial(work, listed) for listed in lists}
    interleave(jobs, 1)  # fills the caches
    seconds = interleave(jobs, rounds)
    return {
        "seconds": seconds,
        "cost_of_most_against_fewest": seconds[str(len(lists[-1]))] / seconds[str(len(lists[0]))],
    }


def _made_up(count: int) -> list[str]:
    return [f"{kind} {thing}" for thing in THINGS for kind in KINDS][:count]


def label_costs(texts: list[str], model: str, backends: Sequence[str], rounds: int) -> dict[str, Any]:
    systems = {backend: load_pipeline(model, images=False, backend=backend, device="cpu") for backend in backends}
    lists = [_made_up(4), _made_up(100)]
    return {"posts": len(texts)} | {
        backend: _growth(lambda labels, ner=ner: ner(texts, labels=labels), lists, rounds)  # type: ignore[misc]
        for backend, ner in systems.items()
    }


def watch_costs(images: list[Any], model: str, backend: str, rounds: int) -> dict[str, Any]:
    ner, names = load_pipeline(model, backend=backend, device="cpu"), [name.title() for name in _made_up(200)]
    growth = _growth(lambda listed: [ner.spot(image, listed) for image in images], [names[:1], names], rounds)
    return {"images": len(images)} | growth
