"""Runs a file job's chunks on Ray Data, one model an actor."""

import json
import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow
import torch

from ..inference.installed_pipeline import load_pipeline
from .ray_session import for_actors, gpu_share, ray_session, settle_device
from .row_tagging import Result, Task, tag_whatever_the_images


class Tagger:
    """A row of the dataset is a whole chunk, so batches, and with them scores, are those of a single process."""

    def __init__(self, model: str, options: dict[str, Any], threads: int, watch: Sequence[str]) -> None:
        torch.set_num_threads(threads)
        self.ner, self.watch = load_pipeline(model, **options), watch

    def __call__(self, row: dict[str, bytes]) -> dict[str, str]:
        return {"results": json.dumps(tag_whatever_the_images(self.ner, pickle.loads(row["tasks"]), self.watch))}


def run_on_ray(
    chunks: Iterable[list[Task]],
    model: str,
    options: dict[str, Any],
    address: str | None,
    workers: int | None,
    watch: Sequence[str] = (),
) -> Iterator[list[Result]]:
    chunks = iter(chunks)
    if (first := next(chunks, None)) is None:
        return
    with ray_session(address, workers, "data", options.get("device")) as ray:
        resources = ray.cluster_resources()
        cpus, gpus = int(resources.get("CPU", 1)), int(resources.get("GPU", 0))
        options = settle_device(options, gpus, address is not None)
        workers = workers or (gpus if options["device"] == "cuda" else max(1, cpus // 2))
        threads = max(1, min(4, cpus // workers))
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        blocks = [ray.put(pyarrow.table({"tasks": [pickle.dumps(chunk)]})) for chunk in chain([first], chunks)]
        tagged = ray.data.from_arrow_refs(blocks).map(
            Tagger,
            fn_constructor_args=(for_actors(model), options, threads, watch),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=min(threads, cpus / workers),
            num_gpus=gpu_share(options, gpus, workers),
        )
        try:
            yield from (json.loads(row["results"]) for row in tagged.iter_rows())
        except ray.exceptions.RayError as error:  # it holds the worker's traceback, whose last line is the cause
            raise OSError(f"a Ray worker failed: {str(error).strip().splitlines()[-1]}") from None
