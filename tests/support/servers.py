"""Servers on loopback: one for fixed replies, and a stand-in for the Hub's upload and download routes."""

import base64
import hashlib
import json
import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

import httpx2

COMMIT = "a" * 40


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(reply):
    """`reply(method, path, body)` gives a status, headers and a body. Yields the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = reply(self.command, unquote(urlparse(self.path).path), sent)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def stand_in_hub(monkeypatch):
    """The libraries keep the Hub's address in several places. A request to any other address fails unsent."""
    hub, send = StandInHub(), httpx2.Client.send

    def send_to_the_stand_in(client, request, **options):
        assert str(request.url).startswith(f"{hub.address}/"), request.url
        return send(client, request, **options)

    with serving(hub) as hub.address:
        files = hub.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(httpx2.Client, "send", send_to_the_stand_in)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.address)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.address)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        yield hub


class StandInHub:
    """Holds the one repo `team/model`."""

    def __init__(self):
        self.files, self.address, self.private = {}, "", None

    def post(self, path, body):
        if "/preupload/" in path:
            asked = json.loads(body)["files"]
            return {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in asked]}
        if "/commit/" in path:
            sent = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.files |= {file["path"]: base64.b64decode(file["content"]) for file in sent}
            return {"commitUrl": f"{self.address}/team/model/commit/{COMMIT}", "commitOid": COMMIT}
        if path == "/api/repos/create" and self.private is None:
            asked = json.loads(body)
            self.private = asked.get("visibility") == "private" or bool(asked.get("private"))
        return {"url": f"{self.address}/team/model"}

    def __call__(self, method, path, body):
        if method == "POST":
            return 200, {}, self.post(path, body)
        if (found := re.fullmatch(r"/team/model/resolve/\w+/(.+)", path)) and found[1] in self.files:
            content = self.files[found[1]]
            return 200, {"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": COMMIT}, content
        if found := re.fullmatch(r"/api/models/team/model/tree/\w+/?(.*)", path):
            inside = {name: data for name, data in self.files.items() if name.startswith(found[1])}
            if inside:
                return 200, {}, [{"type": "file", "path": n, "size": len(d), "oid": COMMIT} for n, d in inside.items()]
        elif path.startswith("/api/models/team/model"):
            siblings = [{"rfilename": name} for name in self.files]
            return 200, {}, {"id": "team/model", "sha": COMMIT, "private": self.private, "siblings": siblings}
        return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}, {}
