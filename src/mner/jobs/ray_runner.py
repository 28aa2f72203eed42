"""Runs a file job's chunks on Ray Data, one model an actor."""

import json
import pickle
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any

import pyarrow
import torch

from ..inference.installed_pipeline import load_pipeline
from .chunks import even_chunks
from .ray_session import for_actors, gpu_share, ray_session, settle_device
from .row_tagging import Result, Task, tag_whatever_the_images

THREAD_STOP_SECONDS = 1
IMAGES_PER_THREAD, IMAGES_PER_GPU = 8, 128  # of a chunk; all are cut before any is timed


class Tagger:
    """A row of the dataset is a whole chunk."""

    def __init__(self, model: str, options: dict[str, Any], threads: int) -> None:
        torch.set_num_threads(threads)
        self.load = cache(partial(load_pipeline, model, **options))

    def __call__(self, row: dict[str, bytes]) -> dict[str, str]:
        """Ray would print a page of tracebacks for a bad option or a cut download, so those go back as data."""
        try:
            results = tag_whatever_the_images(self.load(), pickle.loads(row["tasks"]))
        except Exception as error:
            return {"results": "", "fault": f"{type(error).__name__}: {error}"}
        return {"results": json.dumps(results), "fault": ""}


def _results(tagged: Any) -> Iterator[list[Result]]:
    others, rows = set(threading.enumerate()), iter(tagged.iter_rows())
    try:
        for row in rows:
            if row["fault"]:
                raise OSError(f"a Ray worker failed: {row['fault']}")
            yield json.loads(row["results"])
    except BaseException:
        # Ray's readers stop in their own time, and one that outlives Ray ends the process without a word.
        rows.close()
        for thread in set(threading.enumerate()) - others:
            with suppress(AssertionError, RuntimeError):  # a thread that Python did not start cannot be joined
                thread.join(THREAD_STOP_SECONDS)
        raise


def run_on_ray(
    chunks: Iterable[list[Task]],
    model: str,
    options: dict[str, Any],
    address: str | None,
    workers: int | None,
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
        images = IMAGES_PER_GPU if options["device"] == "cuda" else IMAGES_PER_THREAD * threads
        chunks = even_chunks(chain(first, chain.from_iterable(chunks)), images)
        blocks = [ray.put(pyarrow.table({"tasks": [pickle.dumps(chunk)]})) for chunk in chunks]
        tagged = ray.data.from_arrow_refs(blocks).map(
            Tagger,
            fn_constructor_args=(for_actors(model), options, threads),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=min(threads, cpus / workers),
            num_gpus=gpu_share(options, gpus, workers),
        )
        yield from _results(tagged)
