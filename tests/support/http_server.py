"""The package's server on a real loopback socket, in a thread of the test's process."""

import base64
import io
import socket
import threading
import time
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn

from mner.server.app import build_app
from mner.server.settings import Limits, Settings


def png(image):
    encoded = io.BytesIO()
    image.save(encoded, "PNG")
    return encoded.getvalue()


def data_uri(data):
    return "data:image/png;base64," + base64.b64encode(data).decode()


def client_of(port):
    return httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False, verify=False)


def until(condition):
    for _ in range(12_000):
        if condition():
            return
        time.sleep(0.01)
    raise AssertionError("it never happened")


def metric(client, name):
    return sum(float(line.split()[-1]) for line in client.get("/metrics").text.splitlines() if line.startswith(name))


@contextmanager
def running(ner, api_key=None, fetch_urls=False, allow_private_urls=False, **limits):
    """Yields a client of the server."""
    app = build_app(ner, Settings(Limits(**limits), api_key, fetch_urls, allow_private_urls))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", loop="asyncio"))
    with socket.socket(proto=socket.IPPROTO_TCP) as bound:
        bound.bind(("127.0.0.1", 0))
        bound.listen(256)
        thread = threading.Thread(target=server.run, args=([bound],))
        client = client_of(bound.getsockname()[1])
        client.service = app.state.service
        thread.start()
        try:
            yield client
        finally:
            client.close()
            server.should_exit = True
            thread.join()


class Held:
    """A pipeline that notes the texts of each call. Those that `holds` picks wait until the `with` block ends."""

    def __init__(self, ner, holds=lambda texts: True):
        self.ner, self.options, self.is_ready, self.holds = ner, ner.options, ner.is_ready, holds
        self.model = ner.model
        self.calls, self.release = [], threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release.set()

    def _wait(self, texts):
        self.calls.append(texts)
        assert not self.holds(texts) or self.release.wait(120)
        return self.ner

    def __call__(self, text):
        return self.ner(text)

    def tag(self, posts, *rest):
        return self._wait([post.text for post in posts]).tag(posts, *rest)

    def link(self, text, *rest, **options):
        return self._wait([text]).link(text, *rest, **options)

    def spot(self, image, **options):
        return self._wait([entry.name for entry in options["catalogue"]]).spot(image, **options)


def near(result):
    """Equal to a result whose scores differ only as they do from batch to batch."""
    if isinstance(result, list):
        return [near(item) for item in result]
    return {key: pytest.approx(value, abs=1e-4) if isinstance(value, float) else value for key, value in result.items()}
