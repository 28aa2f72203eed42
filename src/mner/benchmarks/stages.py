"""What a post with a photo costs, stage by stage; and what many labels or names add."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..jobs.row_tagging import Task, tag_chunk
from ..processing.posts import as_post
from .timing import interleave, seconds_of

STAGES = ("text", "grounder", "phrases", "ocr", "crops", "names")
KINDS = ("red", "green", "blue", "old", "new", "small", "large", "local", "foreign", "public")
THINGS = (
    *("drug", "club", "river", "car", "award", "film", "bank", "law", "disease", "team"),
    *("tool", "song", "city", "game", "food", "ship", "plant", "font", "tax", "boat"),
)


def _clocked(ner: MnerPipeline, spent: Counter[str]) -> MnerPipeline:
    """The same model, with encoders that add up their seconds."""

    def timed(stage: str, *inputs: Any) -> Any:
        started = time.perf_counter()
        result = getattr(ner.engine.encoders, stage)(*inputs)
        spent[stage] += time.perf_counter() - started  # type: ignore[assignment]
        return result

    encoders = replace(ner.engine.encoders, **{stage: partial(timed, stage) for stage in STAGES})  # type: ignore[arg-type]
    return MnerPipeline(ner.model, processor=ner.processor, encoders=encoders, device="cpu")


def stage_costs(posts: list[Any], model: str, backends: Sequence[str]) -> dict[str, Any]:
    """Each post goes once through each system in turn, so no cache has seen it and all share the machine's moods."""
    spent, totals, systems = {name: Counter[str]() for name in backends}, dict.fromkeys(backends, 0.0), {}
    for name in backends:
        plain = load_pipeline(model, backend=name, device="cpu")
        for graph in plain.graphs.values():
            graph.session  # noqa: B018
        systems[name] = _clocked(plain, spent[name])
        systems[name].link("Acme", [{"start": 0, "end": 4, "entity_group": "ORG"}], posts[0]["image"])
        spent[name].clear()
    for post in posts:
        for name, ner in systems.items():
            totals[name] += seconds_of(partial(ner, post))
    return {
        f"{model} {name}": {
            "seconds_a_post": total / len(posts),
            "percent_by_stage": {stage: 100 * spent[name][stage] / total for stage in STAGES}
            | {"rest": 100 * (1 - spent[name].total() / total)},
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


def watch_costs(posts: list[Any], model: str, backend: str, rounds: int) -> dict[str, Any]:
    """A file job's chunk with a list of 200 names, against the same with none."""
    ner, names = load_pipeline(model, backend=backend, device="cpu"), [name.title() for name in _made_up(200)]
    tasks = [Task(as_post(post)) for post in posts]
    return {"posts": len(posts)} | _growth(partial(tag_chunk, ner, tasks), [[], names], rounds)
