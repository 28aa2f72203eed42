"""Who waits for whom. Each test holds the model with an event, and looks at the order of what happens."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
from huggingface_hub import constants, hf_hub_download

from mner.hub.builtin import download
from mner.inference.installed_pipeline import load_pipeline
from mner.processing.posts import Post
from support import tiny
from support.corpora import picture
from support.http_server import Held, data_uri, metric, near, png, running, until
from support.servers import serving

TEXT, PHOTO = "Bo visits Oslo today", data_uri(png(picture()))


@pytest.fixture(scope="module")
def reader():
    return tiny.pipeline(reader="open", grounder_kind="owlvit", linker=True, threshold=0.0)


def queued(client):
    return metric(client, "mner_queue_requests")


def album(name, size):
    return {"inputs": [{"text": f"{name}{number}", "image": PHOTO} for number in range(size)]}


def start_sending(client, body, declared=None):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=120)
    head = b"POST /entities HTTP/1.1\r\nHost: here\r\nContent-Length: %d\r\n\r\n" % (declared or len(body))
    connection.sendall(head + body)
    return connection


HEAVY = {
    "eight images": ("/entities", {"inputs": {"text": "heavy", "image": [PHOTO] * 8}}),
    "a long text": ("/entities", {"inputs": "heavy" + " " * 20_000}),
    "a model to load": ("/entities", {"inputs": "heavy, and the model is not loaded"}),
    "many labels": ("/entities", {"inputs": {"text": "heavy", "labels": [f"type {n}" for n in range(70)]}}),
    "spot": ("/spot", {"inputs": {"image": PHOTO, "names": ["Acme"]}}),
    "link": ("/link", {"inputs": {"text": "heavy", "image": PHOTO, "entities": []}}),
}


@pytest.mark.parametrize("kind", HEAVY)
def test_a_text_is_answered_while_a_heavy_request_runs(reader, kind):
    held, (route, body) = Held(reader, lambda texts: texts != [TEXT]), HEAVY[kind]
    held.is_ready = lambda posts, **_: "not loaded" not in posts[0].text
    with running(held) as client, ThreadPoolExecutor(1) as pool, held:
        heavy = pool.submit(client.post, route, json=body)
        until(lambda: held.calls)
        assert client.post("/entities", json={"inputs": TEXT}).json() == near(reader(TEXT))
        assert not heavy.done()
    assert heavy.result().status_code == 200


def test_heavy_requests_take_turns(reader):
    held, other = Held(reader), album("b", 2) | {"parameters": {"nested": False}}
    with running(held) as client, ThreadPoolExecutor(2) as pool, held:
        first = pool.submit(client.post, "/entities", json=album("a", 4))
        until(lambda: held.calls)
        pool.submit(client.post, "/entities", json=other)
        until(lambda: client.service.heavy.waiting)
    assert held.calls == [["a0"], ["b0"], ["a1"], ["b1"], ["a2"], ["a3"]]
    assert first.result().json() == near(reader(album("a", 4)["inputs"]))


def test_one_text_does_not_wait_for_all_of_a_long_list(reader):
    held = Held(reader)
    with running(held) as client, ThreadPoolExecutor(2) as pool, held:
        many = pool.submit(client.post, "/entities", json={"inputs": ["a"] * 150})
        until(lambda: held.calls)
        pool.submit(client.post, "/entities", json={"inputs": "b"})
        until(lambda: client.service.light.waiting)
    assert ([len(texts) for texts in held.calls], held.calls[1], len(many.result().json())) == (
        [64, 1, 64, 22],
        ["b"],
        150,
    )


def test_a_request_whose_client_left_is_dropped(reader):
    held = Held(reader)
    with running(held) as client, held:
        with start_sending(client, json.dumps(album("running", 3)).encode()):
            until(lambda: held.calls)
            with start_sending(client, json.dumps(album("waiting", 1)).encode()):
                until(lambda: client.service.heavy.waiting)
        until(lambda: not queued(client))
        held.release.set()
        assert client.post("/entities", json=album("staying", 1)).status_code == 200
        assert metric(client, 'mner_requests_total{route="entities",status="499"}') == 2
    assert held.calls == [["running0"], ["staying0"]]


def test_half_sent_bodies_take_no_place_in_the_queue(reader):
    with running(reader) as client:
        with ExitStack() as connections:
            for _ in range(128):
                connections.enter_context(start_sending(client, b'{"inputs":', declared=20))
            until(lambda: metric(client, "mner_arriving_bytes") == 1280)
            assert (queued(client), client.post("/entities", json={"inputs": TEXT}).status_code) == (0, 200)
        until(lambda: not metric(client, "mner_arriving_bytes"))


def test_half_sent_bodies_hold_no_more_memory_than_a_full_queue(reader):
    with running(reader, max_queue=1, max_body_bytes=100) as client, start_sending(client, b" " * 90, declared=100):
        until(lambda: metric(client, "mner_arriving_bytes") == 90)
        with start_sending(client, b" " * 90, declared=100) as second:
            assert second.recv(12) == b"HTTP/1.1 503"


def test_labels_on_a_server_that_is_offline(checkpoint, monkeypatch):
    def absent_model(name, images):
        download.download(name, [{"repo": "team/absent", "revision": "a" * 40, "files": {"weights": 10**9}}])

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("mner.inference.installed_pipeline.builtin", absent_model)
    ner = load_pipeline(checkpoint)
    ner.model.config.other_readers = {"labels": "open"}
    assert (ner.is_ready([Post(TEXT)]), ner.is_ready([Post(TEXT)], labels=["drug"])) == (True, False)
    with serving(lambda *_: (500, {}, b"")) as hub, running(ner) as client:
        monkeypatch.setattr(download, "hf_hub_download", partial(hf_hub_download, endpoint=hub))
        reply = client.post("/entities", json={"inputs": TEXT, "parameters": {"labels": ["drug"]}})
        assert client.post("/entities", json={"inputs": TEXT}).status_code == 200
    assert reply.status_code == 503
    assert reply.json()["error"].endswith("model open: the Hub cannot be reached, or HF_HUB_OFFLINE is set")
