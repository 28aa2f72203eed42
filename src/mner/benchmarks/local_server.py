"""Starts `mner serve` on this machine's loopback, and asks it."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

HOST, PATIENCE_SECONDS = "127.0.0.1", 300
Entities = list[dict[str, Any]]


class Answer(NamedTuple):
    entities: Entities | None  # None when the request was lost or refused
    seconds: float


@contextmanager
def running_server(model: str, backend: str, clients: int) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--model", model, "--backend", backend, "--device", "cpu", "--port", port, "--max_queue", clients]
    command = [sys.executable, "-c", "import sys, mner_command; sys.exit(mner_command.main())", "serve", *flags]
    variables = {name: value for name, value in os.environ.items() if name != "MNER_API_KEY"}
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True, env=variables) as server:
        try:
            said = ""
            while "Serving on" not in said:
                assert server.stderr is not None
                if not (line := server.stderr.readline()):
                    raise ValueError(f"the server did not start: {said[-2000:]}")
                said += line
            with ThreadPoolExecutor(1) as drain:  # a full pipe would stop the server
                drain.submit(sys.stderr.writelines, server.stderr or ())
                try:
                    yield port
                finally:
                    server.terminate()
        finally:
            server.kill()


def connect(port: int) -> closing[HTTPConnection]:
    return closing(HTTPConnection(HOST, port, timeout=PATIENCE_SECONDS))


def ask(connection: HTTPConnection, post: object) -> Answer:
    body, started, entities = json.dumps({"inputs": post}).encode(), time.perf_counter(), None
    try:
        connection.request("POST", "/entities", body)
        reply = connection.getresponse()
        answer = json.loads(reply.read())
        entities = answer if reply.status == 200 else None
    except (OSError, HTTPException):
        connection.close()
    return Answer(entities, time.perf_counter() - started)


def read_metrics(port: int) -> dict[str, float]:
    with connect(port) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}
