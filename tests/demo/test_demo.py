import io
import json
import os
import re
import shutil
from pathlib import Path

import numpy
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mner.demo import page as demo
from mner.demo.session import parse_labels
from mner_command import main
from support import tiny
from support.corpora import picture
from support.http_server import client_of, png
from support.servers import free_port, serving

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
TEXT = "Ada Quill visits Oslo today"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def served(checkpoint, tmp_path_factory):
    """The demo's port and its folder of uploads. Its model has markup in a type's name."""
    folder, port, apps = tmp_path_factory.mktemp("demo"), free_port(), []
    model = Path(shutil.copytree(checkpoint, folder / "model"))
    (model / "config.json").write_text((model / "config.json").read_text().replace('"LOC"', '"<i>LOC"'))
    open_model, serve = tiny.pipeline(reader="open", grounder_kind="owlvit", threshold=0.0), demo.serve
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(folder / "uploads"))
        patch.setattr("mner.demo.session.load_pipeline", lambda name, **_: {"open": open_model}[name])
        patch.setattr(demo, "serve", lambda *arguments: apps.append(serve(*arguments, block=False)))
        assert main(["demo", "--model", str(model), "--port", str(port), "--box_threshold", "0"]) == 0
        yield port, folder / "uploads"
        apps[0].close()


@pytest.fixture(scope="module")
def tab(served):
    """One tab for all the tests, since loading the page costs more than they do. It is a phone in dark mode."""
    if shutil.which("chromium") is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        tab = browser.new_page(color_scheme="dark", viewport={"width": 375, "height": 700}, reduced_motion="reduce")
        tab.goto(f"http://127.0.0.1:{served[0]}")
        yield tab


@pytest.fixture
def page(tab):
    yield tab
    tab.get_by_label("Labels").fill("")
    if tab.locator("#images img").count():
        tab.locator("#images").get_by_label("Clear").click()
        expect(tab.locator("#images img")).to_have_count(0)


def find(page, text=None, images=()):
    if text is not None:
        page.get_by_label("Post").fill(text)
    if images:
        files = [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in images]
        page.locator("#images input[type=file]").set_input_files(files)
        expect(page.locator("#images img")).to_have_count(len(images))
    page.get_by_role("button", name="Find entities").click()
    return page.locator("#result")


def contrast(element):
    """Between the commonest colour on the screen there, and the one least like it."""
    pixels = numpy.array(Image.open(io.BytesIO(element.screenshot())).convert("RGB")).reshape(-1, 3)
    levels, counts = numpy.unique((pixels / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05, return_counts=True)
    background = levels[counts.argmax()]
    return max(levels[-1] / background, background / levels[0])


@pytest.mark.slow
def test_a_post_with_two_images_on_a_dark_phone(page):
    text = TEXT + " <u>a</u> ${1+1} {{b}}"
    result = find(page, text, [("a.png", png(picture(size=(900, 600)))), ("b.png", png(picture()))])
    expect(result).to_contain_text("Oslo<i>LOC")
    expect(result.locator("figure")).to_have_count(2)
    expect(result.locator(".box", has_text="Ada Quill · person")).to_have_count(1)
    assert page.evaluate("document.body.classList.contains('dark')")
    for _ in ("dark", "light"):
        parts = ("p", "p mark", ".note", ".note bdi", ".box span")
        assert [part for part in parts if contrast(result.locator(part).first) < 4.5] == []
        page.evaluate("document.body.classList.toggle('dark')")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert all(
        0 <= box["x"] <= 375 - box["width"] for box in (each.bounding_box() for each in result.locator("img").all())
    )
    saved = {}
    for kind in ("PNG", "JSON"):
        with page.expect_download() as download:
            page.get_by_text(f"Save as {kind}").click()
        saved[kind] = download.value.path()
    assert Image.open(saved["PNG"], formats=["PNG"]).width == 1200
    assert json.loads(saved["JSON"].read_text())[0]["word"] == "Ada Quill"
    shown = result.locator("p").evaluate(
        "p => { p.querySelectorAll('b').forEach(b => b.remove()); return p.textContent }"
    )
    assert shown == text


@pytest.mark.slow
def test_a_result_goes_when_its_inputs_change(page):
    result, slider = find(page, TEXT, [("a.png", png(picture()))]), page.get_by_label("number input for Box threshold")
    expect(result.locator(".box").first).to_be_visible()
    slider.fill("1")
    expect(result).to_contain_text("The input has changed")
    expect(find(page)).to_contain_text("Not found in the picture: Ada Quill Oslo")
    expect(result.locator(".box")).to_have_count(0)
    assert contrast(result.locator("p mark.unseen").first) >= 4.5
    page.locator("#images").get_by_label("Clear").click()
    expect(result).to_contain_text("The input has changed")
    slider.fill("0")


@pytest.mark.slow
def test_what_goes_wrong_is_said_in_place_of_the_result(page, served):
    expect(find(page, " ")).to_contain_text("Type a post first")
    expect(find(page, "today")).to_contain_text("No entities were found")
    result = find(page, TEXT, [("old.png", png(picture(colour="green")))])
    expect(result.locator("figure")).to_have_count(1)
    [upload] = served[1].rglob("old.png")
    upload.write_bytes(b"no image")
    expect(find(page)).to_contain_text("old.png cannot be read")
    upload.unlink()
    expect(find(page)).to_contain_text("old.png is no longer on the server")
    expect(result.locator("figure")).to_have_count(0)


@pytest.mark.slow
def test_examples_models_and_labels(page):
    def choose(model):
        page.get_by_label("Model", exact=True).click()
        page.get_by_role("option", name=model, exact=True).click()

    result = page.locator("#result")
    page.get_by_role("button", name="Two pictures").click()
    expect(result.locator("figure")).to_have_count(2)
    expect(page.locator("#images img")).to_have_count(2)
    choose("small")  # the fixture cannot load it
    expect(find(page)).to_contain_text("That failed")
    choose("open")
    expect(page.get_by_label("number input for Entity threshold")).to_have_value("0")
    page.get_by_role("button", name="Any labels").click()
    expect(result).to_contain_text("ibuprofen")
    assert {"drug", "dose", "disease"} >= set(result.locator("p b").all_text_contents()) != set()


@pytest.mark.slow
def test_a_visitor_cannot_name_a_path_or_a_url(served, tmp_path):
    picture().save(tmp_path / "private.png")

    def call(file, text=TEXT):
        data = [text, file and [{"image": file}], "", "open", 0.5, 0.5]
        sent = client.post("/gradio_api/call/tag", json={"data": data})
        return client.get(f"/gradio_api/call/tag/{sent.json()['event_id']}").text if sent.is_success else sent.text

    asked, meta = [], {"meta": {"_type": "gradio.FileData"}}
    with client_of(served[0]) as client, serving(lambda *_: asked.append(1) or (200, {}, png(picture()))) as mock:
        [uploaded] = client.post("/gradio_api/upload", files={"files": ("a.png", png(picture()))}).json()
        assert "<figure" in call({"path": uploaded} | meta)
        for more in (meta, {}, {"meta": {}}, meta | {"is_stream": True}):
            for path in (f"{tmp_path}/private.png", f"{served[1]}/{os.path.relpath(tmp_path, served[1])}/private.png"):
                assert re.search("event: error|opens no path", call({"path": path} | more))
        assert "fetches no URL" in call({"path": mock} | meta)
        assert "fetches no URL" in call(None, {"path": mock} | meta)
    assert asked == []


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        (" \n, ", None),
        ("drug, football club\ndose,", ["drug", "football club", "dose"]),
        ("club: a team, of any sport\nvenue", {"club": "a team, of any sport", "venue": "venue"}),
    ],
)
def test_typed_labels(typed, labels):
    assert parse_labels(typed) == labels
