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


class StandInHub:
    """Holds the one repo `team/model`."""

    def __init__(self):
        self.files, self.address = {}, ""

    def post(self, path, body):
        if "/preupload/" in path:
            asked = json.loads(body)["files"]
            return {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in asked]}
        if "/commit/" in path:
            sent = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.files |= {file["path"]: base64.b64decode(file["content"]) for file in sent}
            return {"commitUrl": f"{self.address}/team/model/commit/{COMMIT}", "commitOid": COMMIT}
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
            return 200, {}, {"id": "team/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in self.files]}
        return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT}, {}
