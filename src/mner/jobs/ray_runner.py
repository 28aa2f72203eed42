"""Runs a file job's chunks on Ray Data, one model an actor."""

import json
import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow
import torch

from ..inference.installed_pipeline import load_pipeline
from .ray_session import for_actors, ray_session
from .row_tagging import Result, Task, tag_chunk


class Tagger:
    """A row of the dataset is a whole chunk, so batches, and with them scores, are those of a single process."""

    def __init__(self, model: str, options: dict[str, Any], threads: int, watch: Sequence[str]) -> None:
        torch.set_num_threads(threads)
        self.ner, self.watch = load_pipeline(model, **options), watch

    def __call__(self, row: dict[str, bytes]) -> dict[str, str]:
        return {"results": json.dumps(tag_chunk(self.ner, pickle.loads(row["tasks"]), self.watch))}


def run_on_ray(
    chunks: Iterable[list[Task]],
    model: str,
    options: dict[str, Any],
    address: str | None,
    workers: int | None,
    watch: Sequence[str] = (),
) -> Iterator[list[Result]]:
    with ray_session(address, workers, "data") as ray:
        on_gpu = str(options.get("device")).startswith("cuda")
        resources = ray.cluster_resources()
        cpus = int(resources.get("CPU", 1))
        workers = workers or max(1, int(resources.get("GPU", 0)) if on_gpu else cpus // 2)
        if on_gpu and resources.get("GPU", 0) < workers:
            raise ValueError(f"{workers} workers need a GPU each, and Ray has {resources.get('GPU', 0):g}")
        threads = max(1, min(4, cpus // workers))
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        blocks = [ray.put(pyarrow.table({"tasks": [pickle.dumps(chunk)]})) for chunk in chunks]
        tagged = ray.data.from_arrow_refs(blocks).map(
            Tagger,
            fn_constructor_args=(for_actors(model), options, threads, watch),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=min(threads, cpus / workers),
            num_gpus=int(on_gpu),
        )
        for row in tagged.iter_rows():
            yield json.loads(row["results"])
