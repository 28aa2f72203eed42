"""Runs the app until it is told to stop: in this process with uvicorn, or as replicas on Ray Serve."""

import os
import signal
import socket
import sys
import time
from typing import Any

import torch
import uvicorn
from fastapi import FastAPI

from ..hub.builtin.assemble import resolve_model
from ..inference.installed_pipeline import load_pipeline
from ..jobs.ray_session import for_actors, gpu_share, ray_session, settle_device
from ..jobs.row_tagging import try_out
from .app import build_app
from .settings import Settings

RAY_APP, DRAIN_SECONDS = "mner", 600
LOCAL_RAY = {
    # On a busy machine Ray's low-priority proxy starts slowly, and Ray then kills it as unhealthy.
    "RAY_worker_niceness": "0",
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "60",
}


def _announce(host: str, port: int) -> None:
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Serving on {address}, with docs at {address}/docs", file=sys.stderr, flush=True)


def _bind(host: str, port: int) -> socket.socket:
    """Does not listen yet, so that clients are refused, and not kept waiting, while the model loads."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)  # asyncio sets TCP_NODELAY only on these
    try:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        bound.bind((host, port))
    except (OSError, OverflowError) as error:
        bound.close()
        raise OSError(f"cannot listen on {host}, port {port}: {error}") from None
    return bound


def _warm_app(model: str, options: dict[str, Any], settings: Settings) -> FastAPI:
    ner = load_pipeline(model, **options)
    ner("A first post, so that no client pays for it")
    if "catalogue" in options:
        try_out(ner, ner.options(), with_picture=ner.model.linker is not None)
    return build_app(ner, settings)


def serve_here(model: str, options: dict[str, Any], settings: Settings, host: str, port: int) -> None:
    with _bind(host, port) as bound:
        config = uvicorn.Config(_warm_app(model, options, settings), log_level="warning", access_log=False)
        server = uvicorn.Server(config)
        # uvicorn answers what it accepted and then raises the signal again, which would end the process as killed.
        signal.signal(signal.SIGTERM, server.handle_exit)
        bound.listen(config.backlog)
        _announce(host, bound.getsockname()[1])
        server.run([bound])


def _deploy(
    serve: Any, model: str, options: dict[str, Any], settings: Settings, replicas: int, cpus: float, gpus: float
) -> None:
    def build() -> FastAPI:
        torch.set_num_threads(max(1, int(cpus)))
        return _warm_app(model, options, settings)

    deployment = serve.deployment(
        serve.ingress(build)(),
        name=RAY_APP,
        num_replicas=replicas,
        ray_actor_options={"num_cpus": cpus, "num_gpus": gpus},
        max_ongoing_requests=2 * settings.limits.max_queue,  # more than the app takes, so that it gives the 503
        max_queued_requests=settings.limits.max_queue,
        graceful_shutdown_wait_loop_s=0.5,
        graceful_shutdown_timeout_s=DRAIN_SECONDS,
        max_constructor_retry_count=1,
        logging_config={"enable_access_log": False},
    )
    try:
        serve.run(deployment.bind(), name=RAY_APP)
    except RuntimeError as error:
        raise ValueError(f"the replicas did not start: {error}") from None


def serve_on_ray(
    model: str, options: dict[str, Any], settings: Settings, host: str, port: int, address: str | None, replicas: int
) -> None:
    """Without an address, starts a Ray on this machine's loopback. On a cluster, other apps are left running."""
    if address is None:
        os.environ.update(LOCAL_RAY | dict(os.environ))
        resolve_model(model)
        _bind(host, port).close()
    with ray_session(address, replicas, "serve", options.get("device")) as ray:
        serve, resources, stopping = ray.serve, ray.cluster_resources(), list[int]()
        gpus = int(resources.get("GPU", 0))
        options = settle_device(options, gpus, address is not None)
        try:
            serve.start(http_options={"host": host, "port": port, "location": "EveryNode"})
        except ray.exceptions.RayError as error:
            raise OSError(f"Ray Serve did not start on {host}, port {port}: {error}") from None
        try:
            share = resources.get("CPU", 1) / replicas
            _deploy(
                serve,
                for_actors(model),
                options,
                settings,
                replicas,
                min(4, int(share)) or share,
                gpu_share(options, gpus, replicas),
            )
            signal.signal(signal.SIGTERM, lambda number, _: stopping.append(number))
            _announce(host, port)
            while not stopping:
                time.sleep(0.1)
        finally:
            serve.delete(RAY_APP)  # waits until the replicas have answered what they accepted
