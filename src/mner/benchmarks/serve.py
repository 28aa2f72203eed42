"""`mner serve` under many clients that each send one post at a time, against one offline call on the same posts."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from math import ceil
from statistics import median
from typing import Any

import numpy

from ..inference.installed_pipeline import load_pipeline
from .local_server import Answer, Entities, ask, connect, read_metrics, running_server
from .mixed_load import mixed_load

LEAST_SHARE, MOST_GROWTH = 0.6, 1.1
POSTS_PER_PHOTO_REQUEST = 2500  # so that one number sizes both cases


def _send_all(port: int, texts: list[str], clients: int) -> list[Answer]:
    answers, pending = [Answer(None, 0.0)] * len(texts), iter(list(enumerate(texts)))

    def client(_: int) -> None:
        with connect(port) as connection:
            for number, text in pending:
                answers[number] = ask(connection, text)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return answers


def _spans(entities: Entities) -> list[tuple[int, int, str]]:
    return [(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


def serving_speed(
    texts: list[str],
    pictured: list[dict[str, Any]],
    model: str,
    backend: str,
    requests: int,
    rounds: int,
    clients: int = 32,
) -> dict[str, Any]:
    """The clients run on this machine too. An answer is mixed up if its entities are not words of its own post."""
    ner, posts = load_pipeline(model, backend=backend, device="cpu"), list(islice(cycle(texts), requests))
    named = [post for post, found in zip(pictured, ner([post["text"] for post in pictured]), strict=True) if found]
    if not named:  # a photo is looked at only for an entity
        raise ValueError("the mixed case needs posts with a photo and an entity; check --data_dir and --images_dir")
    offline_rates, served_rates, megabytes = [], [], []
    outcomes: list[tuple[str, Entities, Answer]] = []
    with running_server(model, backend, clients) as port:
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
            metrics = read_metrics(port)
            if resident := metrics.get("process_resident_memory_bytes"):  # Linux only
                megabytes.append(resident / 2**20)
        mixed = mixed_load(port, texts, named, ceil(requests / POSTS_PER_PHOTO_REQUEST))
    answered = [(text, due, got.entities) for text, due, got in outcomes if got.entities is not None]
    mixed_up = sum(any(text[one["start"] : one["end"]] != one["word"] for one in got) for text, _, got in answered)
    share_of_offline = median(served / offline for served, offline in zip(served_rates, offline_rates, strict=True))
    p50, p99 = numpy.percentile([1000 * answer.seconds for *_, answer in outcomes], [50, 99]).tolist()
    growth = megabytes[-1] / megabytes[0] if len(megabytes) > 1 else None
    lost = requests - len(answered)
    keeps_up = share_of_offline >= LEAST_SHARE and (growth or 1) <= MOST_GROWTH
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
        "mixed": mixed,
        "passed": keeps_up and not lost and not mixed_up and mixed["passed"],
    }
