"""`mner serve` under many clients that each send one post at a time, against one offline call on the same posts."""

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
from itertools import cycle, islice
from statistics import median
from typing import Any, NamedTuple

import numpy

from ..inference.installed_pipeline import load_pipeline

HOST = "127.0.0.1"
LEAST_SHARE, MOST_GROWTH = 0.6, 1.1
Entities = list[dict[str, Any]]


class Answer(NamedTuple):
    entities: Entities | None  # None when the request was lost or refused
    seconds: float


@contextmanager
def _server(model: str, backend: str, clients: int) -> Iterator[int]:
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


def _send_all(port: int, texts: list[str], clients: int) -> list[Answer]:
    answers, pending = [Answer(None, 0.0)] * len(texts), iter(list(enumerate(texts)))

    def client(_: int) -> None:
        with closing(HTTPConnection(HOST, port, timeout=120)) as connection:
            for number, text in pending:
                started, entities = time.perf_counter(), None
                try:
                    connection.request("POST", "/entities", json.dumps({"inputs": text}).encode())
                    reply = connection.getresponse()
                    body = json.loads(reply.read())
                    entities = body if reply.status == 200 else None
                except (OSError, HTTPException):
                    connection.close()
                answers[number] = Answer(entities, time.perf_counter() - started)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return answers


def _metrics(port: int) -> dict[str, float]:
    with closing(HTTPConnection(HOST, port, timeout=120)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}


def _spans(entities: Entities) -> list[tuple[int, int, str]]:
    return [(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


def serving_speed(
    texts: list[str], model: str, backend: str, requests: int = 10_000, rounds: int = 3, clients: int = 32
) -> dict[str, Any]:
    """The clients run on this machine too. An answer is mixed up if its entities are not words of its own post."""
    ner, posts = load_pipeline(model, backend=backend, device="cpu"), list(islice(cycle(texts), requests))
    offline_rates, served_rates, megabytes = [], [], []
    outcomes: list[tuple[str, Entities, Answer]] = []
    with _server(model, backend, clients) as port:
        ner(posts[: 4 * clients])
        _send_all(port, posts[: 4 * clients], clients)
        for share in filter(None, (posts[number::rounds] for number in range(rounds))):
            started = time.perf_counter()
            expected = ner(share)
            between = time.perf_counter()
            answers = _send_all(port, share, clients)
            served_rates.append(len(share) / (time.perf_counter() - between))
            offline_rates.append(len(share) / (between - started))
            outcomes += zip(share, expected, answers, strict=True)
            metrics = _metrics(port)
            if resident := metrics.get("process_resident_memory_bytes"):  # Linux only
                megabytes.append(resident / 2**20)
    answered = [(text, due, got.entities) for text, due, got in outcomes if got.entities is not None]
    mixed_up = sum(any(text[one["start"] : one["end"]] != one["word"] for one in got) for text, _, got in answered)
    share_of_offline = median(served / offline for served, offline in zip(served_rates, offline_rates, strict=True))
    p50, p99 = numpy.percentile([1000 * answer.seconds for *_, answer in outcomes], [50, 99]).tolist()
    growth = megabytes[-1] / megabytes[0] if len(megabytes) > 1 else None
    lost = requests - len(answered)
    return {
        "model": model,
        "backend": backend,
        "clients": clients,
        "requests": requests,
        "offline_posts_per_second": offline_rates,
        "served_posts_per_second": served_rates,
        "share_of_offline": share_of_offline,
        "latency_p50_ms": p50,
        "latency_p99_ms": p99,
        "mean_batch_posts": metrics["mner_batch_posts_sum"] / max(1, metrics["mner_batch_posts_count"]),
        "lost": lost,
        "mixed_up": mixed_up,
        "same_entities_as_offline": sum(_spans(due) == _spans(got) for _, due, got in answered) / requests,
        "megabytes_after_each_round": megabytes,
        "memory_growth": growth,
        "passed": share_of_offline >= LEAST_SHARE and not lost and not mixed_up and (growth or 1) <= MOST_GROWTH,
    }
