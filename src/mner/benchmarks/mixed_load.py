"""How long a text request waits while other clients keep the server busy with photos."""

import base64
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import cycle, islice
from statistics import median
from typing import Any

import numpy

from ..processing.media.images import read_bytes
from .local_server import Answer, ask, connect

PHOTO_CLIENTS, PHOTOS_PER_REQUEST, SINGLE_PHOTOS = 2, 8, 5
PAUSE_SECONDS = 0.05  # between two text requests
MOST_PHOTOS_OF_WAITING = 2


def _with_photos(posts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One post, with the first one's text and the photos of all."""
    encoded = (base64.b64encode(read_bytes(post["image"])).decode() for post in posts)
    return {"text": posts[0]["text"], "image": [f"data:;base64,{photo}" for photo in encoded]}


def _send(port: int, posts: Sequence[dict[str, Any]]) -> list[Answer]:
    with connect(port) as connection:
        return [ask(connection, post) for post in posts]


def mixed_load(port: int, texts: Sequence[str], pictured: Sequence[dict[str, Any]], requests: int) -> dict[str, Any]:
    """Each photo client sends `requests` requests, and text requests are timed until the last is answered."""
    photos = cycle(pictured)
    _, *singles = _send(port, [_with_photos([next(photos)]) for _ in range(1 + SINGLE_PHOTOS)])  # one warms up
    albums = [_with_photos([*islice(photos, PHOTOS_PER_REQUEST)]) for _ in range(PHOTO_CLIENTS * requests)]
    with ThreadPoolExecutor(PHOTO_CLIENTS) as pool, connect(port) as connection:
        sending = [pool.submit(_send, port, albums[client::PHOTO_CLIENTS]) for client in range(PHOTO_CLIENTS)]
        timed = []
        for text in cycle(texts):
            timed.append(ask(connection, text))
            if not wait(sending, PAUSE_SECONDS).not_done:
                break
    heavy = [answer for client in sending for answer in client.result()]
    p50, p95 = numpy.percentile([1000 * answer.seconds for answer in timed], [50, 95]).tolist()
    one_photo = 1000 * median(answer.seconds for answer in singles)
    lost = sum(answer.entities is None for answer in (*singles, *heavy, *timed))
    return {
        "photo_requests": len(heavy),
        "text_requests": len(timed),
        "one_photo_ms": one_photo,
        "photo_request_p50_ms": 1000 * median(answer.seconds for answer in heavy),
        "text_p50_ms": p50,
        "text_p95_ms": p95,
        "lost": lost,
        "passed": not lost and p95 < MOST_PHOTOS_OF_WAITING * one_photo,
    }
