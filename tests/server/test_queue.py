"""Batching, overload and stopping."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import httpx2
import pytest

from mner.benchmarks import mixed_load
from mner.benchmarks.local_server import Answer
from mner.benchmarks.serve import serving_speed
from mner_command import main
from support.corpora import PEOPLE, PLACES, picture
from support.http_server import Held, client_of, data_uri, metric, near, png, running, until
from support.processes import MNER
from support.servers import free_port

TEXTS = [f"{person} visits {place} today" for person in PEOPLE for place in PLACES]


def queue_up(pool, client, held, bodies):
    """The first request holds the model, and the others wait in the order given."""
    sent = []
    for body in bodies:
        sent.append(pool.submit(client.post, "/entities", json=body))
        until(lambda: held.calls and metric(client, "mner_queue_requests") == len(sent))
    return sent


def test_waiting_requests_share_a_call_and_a_full_queue_refuses(ner):
    held = Held(ner)
    bodies = [{"inputs": text} for text in TEXTS[:5]] + [{"inputs": TEXTS[5:8]}]
    bodies.insert(2, {"inputs": TEXTS[8], "parameters": {"entity_types": ["LOC"]}})
    with running(held, max_queue=7) as client, ThreadPoolExecutor(7) as pool:
        sent = queue_up(pool, client, held, bodies)
        refused, health = client.post("/entities", json=bodies[0]), client.get("/health")
        held.release.set()
        assert (refused.status_code, refused.headers["Retry-After"], health.status_code) == (503, "1", 200)
        expected = [ner(body["inputs"], **body.get("parameters", {})) for body in bodies]
        assert [reply.result().json() for reply in sent] == near(expected)
        assert [len(texts) for texts in held.calls] == [1, 7, 1]
        assert client.post("/entities", json=bodies[0]).status_code == 200


def test_a_bad_post_fails_only_its_own_request(ner):
    held, photo = Held(ner), png(picture())
    images = [photo, photo, photo[:70], photo]
    posts = [{"text": text, "image": data_uri(image)} for text, image in zip(TEXTS, images, strict=False)]
    with running(held) as client, ThreadPoolExecutor(4) as pool:
        sent = queue_up(pool, client, held, [{"inputs": post} for post in posts])
        until(lambda: len(client.service.heavy.waiting) == 3)
        held.release.set()
        replies = [reply.result() for reply in sent]
    assert len(held.calls[1]) == 3
    assert [reply.status_code for reply in replies] == [200, 200, 422, 200]
    assert replies[3].json() == near(ner(posts[3]))


def test_a_fault_of_the_server_is_a_500_and_it_goes_on(ner, caplog):
    held = Held(ner)
    held.release.set()
    with running(held) as client:
        held.holds = lambda _: [][0]
        failed = client.post("/entities", json={"inputs": "a"})
        held.holds = lambda _: False
        assert (failed.status_code, client.post("/entities", json={"inputs": "a"}).status_code) == (500, 200)
    assert "IndexError" in caplog.text and "IndexError" not in failed.text


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_sigterm_finishes_what_was_accepted(ner, monkeypatch, capsys):
    held, port = Held(ner), free_port()
    monkeypatch.setattr("mner.server.hosts.load_pipeline", lambda *_, **__: held)
    monkeypatch.setenv("MNER_API_KEY", "sesame")

    def visit():
        until(lambda: listening(port))
        with client_of(port) as client:
            try:
                assert client.get("/metrics").status_code == 401
                client.headers["Authorization"] = "Bearer sesame"
                assert client.get("/health").json()["limits"]["max_queue"] == 9
                sent = queue_up(pool, client, held, [{"inputs": text} for text in TEXTS[:3]])
            finally:
                os.kill(os.getpid(), signal.SIGTERM)
                until(lambda: not listening(port))
                held.release.set()
            return [reply.result().json() for reply in sent]

    before = signal.getsignal(signal.SIGTERM)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.submit(visit)
        try:
            assert main(["serve", "--port", str(port), "--max_queue", "9"]) == 0
        finally:
            signal.signal(signal.SIGTERM, before)
        assert answers.result() == near(ner(TEXTS[:3]))
    assert f"Serving on http://127.0.0.1:{port}" in capsys.readouterr().err


def test_a_taken_port_or_an_empty_key_stops_the_command(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 2
    with pytest.raises(SystemExit):
        main(["serve", "--api_key", ""])
    assert all(cause in said for said in [capsys.readouterr().err] for cause in ("cannot listen on", "key is empty"))


@pytest.fixture
def started(monkeypatch):
    """The hosts that the command would have listened on."""
    hosts = []
    monkeypatch.delenv("MNER_API_KEY", raising=False)
    for name in ("serve_here", "serve_on_ray"):
        monkeypatch.setattr(f"mner.server.hosts.{name}", lambda model, options, settings, host, *_: hosts.append(host))
    return hosts


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.168.0.7", "tagger.test"])
@pytest.mark.parametrize("ray", [[], ["--ray"]], ids=["here", "ray"])
def test_other_machines_are_let_in_only_with_a_key_or_on_purpose(started, capsys, host, ray):
    with pytest.raises(SystemExit):
        main(["serve", "--host", host, *ray])
    assert started == [] and "--allow_no_key" in capsys.readouterr().err.splitlines()[-1]
    for flags in (["--api_key", "sesame"], ["--allow_no_key"]):
        main(["serve", "--host", host, *flags, *ray])
    assert started == [host, host]


def test_this_machine_needs_no_key(started):
    for host in (hosts := ["127.0.0.1", "::1", "localhost"]):
        main(["serve", "--host", host])
    assert started == hosts


@pytest.mark.parametrize(("text_seconds", "passed"), [(1.9, True), (2.1, False)])
def test_the_mixed_case_weighs_a_texts_wait_against_one_photo(monkeypatch, text_seconds, passed):
    def ask(_, post):
        return Answer([], text_seconds if isinstance(post, str) else len(post["image"]))

    monkeypatch.setattr(mixed_load, "ask", ask)
    monkeypatch.setattr(mixed_load, "connect", nullcontext)
    result = mixed_load.mixed_load(0, TEXTS, [{"text": TEXTS[0], "image": png(picture())}], requests=2)
    assert (result["one_photo_ms"], result["photo_request_p50_ms"], result["photo_requests"]) == (1000, 8000, 4)
    assert (result["text_p95_ms"], result["passed"]) == (pytest.approx(1000 * text_seconds), passed)


@pytest.mark.slow
def test_the_benchmark_loses_and_mixes_up_nothing(checkpoint):
    pictured = [{"text": text, "image": png(picture())} for text in ("", *TEXTS[:3])]
    result = serving_speed(TEXTS, pictured, checkpoint, "torch", requests=200, rounds=2)
    mixed = result["mixed"]
    assert (mixed["photo_requests"], mixed["lost"]) == (2, 0) and mixed["text_requests"] > 0
    assert (result["lost"], result["mixed_up"], result["same_entities_as_offline"]) == (0, 0, 1)
    assert result["mean_batch_posts"] > 1 and 0 < result["latency_p50_ms"] < result["latency_p99_ms"]


@pytest.mark.slow
def test_replicas_on_a_local_ray(checkpoint, ner):
    port, body = free_port(), b'{"inputs": "Bo visits Oslo today"}'
    flags = ["--ray", "--replicas", "2", "--port", str(port), "--api_key", "sesame", "--box_threshold", "0"]
    command = [sys.executable, *MNER, "serve", "--model", checkpoint, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, client_of(port) as client:
        try:
            said = []
            assert any(said.append(line) or "Serving on" in line for line in server.stderr), "".join(said)
            assert client.post("/entities", content=body).status_code == 401
            client.headers["Authorization"] = "Bearer sesame"
            with ThreadPoolExecutor(12) as pool:
                replies = pool.map(lambda text: client.post("/entities", json={"inputs": text}).json(), TEXTS)
                assert list(replies) == near(ner(TEXTS))
            upload = client.post("/entities", data={"text": TEXTS[0]}, files={"image": png(picture())})
            assert upload.json() == near(ner(TEXTS[0], image=picture()))
            totals = set()  # each replica has its own
            until(lambda: totals.add(metric(client, "mner_request_seconds_sum")) or len(totals) == 2)

            def stopped_halfway():
                yield body[:9]
                for _ in range(3):  # these pass the proxy after the request's head
                    client.get("/health")
                server.terminate()
                until(lambda: client.get("/health").status_code != 200)
                yield body[9:]

            assert client.post("/entities", content=stopped_halfway()).json() == near(ner("Bo visits Oslo today"))
            assert server.wait(120) == 0
        finally:
            server.terminate()
    with pytest.raises(httpx2.ConnectError), client_of(port) as client:
        client.get("/health")
