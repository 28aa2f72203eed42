"""Connects to Ray, or starts one on this machine's loopback, for a file job or for the server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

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


@contextmanager
def ray_session(address: str | None, actors: int | None, library: str) -> Iterator[ModuleType]:
    """Gives the module `ray`, with its `library` loaded. Import neither before: Ray reads its settings on import."""
    os.environ.update({"RAY_USAGE_STATS_ENABLED": "0"} | ({} if address else LOOPBACK) | dict(os.environ))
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
