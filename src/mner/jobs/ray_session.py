"""Connects to Ray, or starts one on this machine's loopback, for a file job or for the server."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..inference.installed_pipeline import needs_extra

QUIET = {"log_to_driver": False, "logging_level": "ERROR"}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name


def _start_local(ray: ModuleType, cpus: int) -> None:
    """Leaves out Ray's API server, which asks cloud metadata addresses where it runs. No setting stops that."""
    try:
        node = import_module("ray._private.node").Node
        start_api_server = node.start_api_server
    except (ImportError, AttributeError):
        cause = f"Ray {ray.__version__} cannot be kept from asking cloud metadata addresses where it runs"
        raise ValueError(f"{cause}; start Ray yourself, and give its address to --ray") from None
    node.start_api_server = lambda *_, **__: None
    try:
        ray.init("local", num_cpus=cpus, include_dashboard=False, **QUIET)
    finally:
        node.start_api_server = start_api_server


def _keep_to_one_gpu(address: str | None, device: str | None) -> None:
    """Ray shows an actor only the GPU that it reserved, so `cuda:1` is met by showing Ray no other."""
    if device is None or not device.startswith("cuda:"):
        return
    if address is not None:
        raise ValueError(f"on a cluster Ray chooses each GPU; give --device cuda in place of {device}")
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if device not in present:
        raise ValueError(f"there is no GPU {device}; this machine has {', '.join(present) or 'none'}")
    visible, index = os.environ.get("CUDA_VISIBLE_DEVICES"), present.index(device)
    os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[index].strip() if visible else str(index)


def settle_device(options: dict[str, Any], gpus: int, on_cluster: bool) -> dict[str, Any]:
    """The actors' options, with a device. Left to choose, every actor would take the first GPU, unreserved."""
    usable = gpus and options.get("backend", "torch") == "torch" and (on_cluster or torch.cuda.is_available())
    device = (options.get("device") or ("cuda" if usable else "cpu")).partition(":")[0]
    if device == "cuda" and not gpus:
        raise ValueError("--device cuda needs a GPU, and Ray has none")
    return options | {"device": device}


def gpu_share(options: dict[str, Any], gpus: int, actors: int) -> float:
    """What each actor reserves. More actors than GPUs share them evenly; Ray counts in ten-thousandths."""
    return math.floor(10_000 / math.ceil(actors / gpus)) / 10_000 if options["device"] == "cuda" else 0


@contextmanager
def ray_session(
    address: str | None, actors: int | None, library: str, device: str | None = None
) -> Iterator[ModuleType]:
    """Gives the module `ray`, with its `library` loaded. Import neither before: Ray reads its settings on import."""
    os.environ.update({"RAY_USAGE_STATS_ENABLED": "0"} | ({} if address else LOOPBACK) | dict(os.environ))
    _keep_to_one_gpu(address, device)
    with needs_extra("ray"):
        ray, _ = import_module("ray"), import_module(f"ray.{library}")
    if address is None:
        _start_local(ray, max(actors or 1, os.cpu_count() or 1))
    else:
        ray.init(address, **QUIET)
    try:
        yield ray
    finally:
        ray.shutdown()


def for_actors(model: str) -> str:
    """An actor has a working folder of its own."""
    return str(Path(model).resolve()) if Path(model, "config.json").exists() else model
