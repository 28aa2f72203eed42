"""Runs a file job's chunks on Ray Data, one model an actor."""

import json
import logging
import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import pyarrow
import torch

from ..inference.installed_pipeline import load_pipeline, needs_extra
from .row_tagging import Result, Task, tag_chunk

logger = logging.getLogger(__name__)
API_SERVER = "ray._private.node.Node.start_api_server"
QUIET = {"log_to_driver": False, "logging_level": "ERROR"}


class Tagger:
    """A row of the dataset is a whole chunk, so batches, and with them scores, are those of a single process."""

    def __init__(self, model: str, options: dict[str, Any], threads: int, watch: Sequence[str]) -> None:
        torch.set_num_threads(threads)
        self.ner, self.watch = load_pipeline(model, **options), watch

    def __call__(self, row: dict[str, bytes]) -> dict[str, str]:
        return {"results": json.dumps(tag_chunk(self.ner, pickle.loads(row["tasks"]), self.watch))}


def _start_local(ray: ModuleType, cpus: int) -> None:
    # Ray's API server asks the cloud metadata addresses where it runs, even with the dashboard and usage
    # statistics off. No setting stops that, and a job on one machine has no use for the server.
    # The name is private, so a Ray without it is started in the plain way.
    with ExitStack() as patches:
        try:
            patches.enter_context(mock.patch(API_SERVER))
        except (ImportError, AttributeError):
            logger.warning("This Ray starts with its API server, which may ask cloud metadata addresses where it runs")
        ray.init("local", num_cpus=cpus, include_dashboard=False, **QUIET)


def run_on_ray(
    chunks: Iterable[list[Task]],
    model: str,
    options: dict[str, Any],
    address: str | None,
    workers: int | None,
    watch: Sequence[str] = (),
) -> Iterator[list[Result]]:
    """Without an address, starts a Ray on this machine's loopback, and stops it afterwards."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address is None:
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # despite the name: bind to loopback
    with needs_extra("ray"):
        import ray.data

    if address is None:
        _start_local(ray, max(workers or 1, os.cpu_count() or 1))
    else:
        ray.init(address, **QUIET)
    try:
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
            fn_constructor_args=(
                str(Path(model).resolve()) if Path(model, "config.json").exists() else model,
                options,
                threads,
                watch,
            ),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=min(threads, cpus / workers),
            num_gpus=int(on_gpu),
        )
        for row in tagged.iter_rows():
            yield json.loads(row["results"])
    finally:
        ray.shutdown()
