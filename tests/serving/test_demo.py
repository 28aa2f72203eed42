import json
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.corpora import picture
from support.processes import MNER
from support.servers import free_port, serving

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def address(checkpoint, tmp_path_factory):
    """The demo, on a model with markup in a type's name."""
    model, port = Path(shutil.copytree(checkpoint, tmp_path_factory.mktemp("demo") / "model")), free_port()
    (model / "config.json").write_text((model / "config.json").read_text().replace('"LOC"', '"<i>LOC"'))
    flags = ["demo", "--model", model, "--port", str(port), "--box_threshold", "0"]
    with subprocess.Popen([sys.executable, "-u", *MNER, *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert f"http://127.0.0.1:{port}" in next(line for line in server.stdout if "Running on" in line)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.mark.skipif(shutil.which("chromium") is None, reason="needs chromium on PATH")
def test_in_a_browser(address, tmp_path):
    picture().save(tmp_path / "photo.png")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        page.goto(address)
        page.get_by_label("Post").fill("Ada Quill visits Oslo today <u>a</u> ${1+1} {{b}}")
        page.locator("input[type=file]").set_input_files(tmp_path / "photo.png")
        page.locator(".file-preview").wait_for()
        page.get_by_role("button", name="Find entities").click()
        result = page.locator("#result")
        expect(result).to_contain_text("Oslo<i>LOC", timeout=60_000)
        expect(result.locator(".box").first).to_have_text("Ada Quill")
        shown = result.locator("p").evaluate(
            "p => { p.querySelectorAll('b').forEach(b => b.remove()); return p.textContent }"
        )
        assert shown == "Ada Quill visits Oslo today <u>a</u> ${1+1} {{b}}"


def test_a_visitor_cannot_name_a_path_or_a_url(address, tmp_path):
    picture().save(tmp_path / "private.png")

    def call(image):
        body, route = json.dumps({"data": ["Bo visits Oslo today", image, 0.5]}), f"{address}/gradio_api/call/tag"
        with urllib.request.urlopen(
            urllib.request.Request(route, body.encode(), {"Content-Type": "application/json"})
        ) as sent:
            event = json.load(sent)["event_id"]
        with urllib.request.urlopen(f"{route}/{event}") as reply:
            return reply.read().decode()

    asked = []
    assert "event: complete" in call(None)
    with serving(lambda *_: asked.append(1) or (200, {}, (tmp_path / "private.png").read_bytes())) as mock:
        named = [{"path": path, "meta": {"_type": "gradio.FileData"}} for path in (f"{tmp_path}/private.png", mock)]
        assert "event: error" in call(named[0])
        assert "fetches no URL" in call(named[1])
    assert asked == []
