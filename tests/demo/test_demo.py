import io
import json
import mimetypes
import os
import re
import shutil
import threading
from pathlib import Path

import numpy
import pytest
from PIL import Image
from playwright.sync_api import expect

from mner.demo import page as demo
from mner.demo.session import parse_labels
from mner_command import main
from support import tiny
from support.boxed import sign
from support.browser import PHONE, phone
from support.clips import video
from support.corpora import picture
from support.http_server import client_of, png
from support.servers import free_port, serving

TEXT = "Ada Quill visits Oslo today"
THUMBNAILS = "#images .thumbnail-item"
LOADED = threading.Event()
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def served(checkpoint, tmp_path_factory):
    """The demo's port and its folder of uploads. Its model has markup in a type's name."""
    folder, port, apps = tmp_path_factory.mktemp("demo"), free_port(), []
    model = Path(shutil.copytree(checkpoint, folder / "model"))
    (model / "config.json").write_text((model / "config.json").read_text().replace('"LOC"', '"<i>LOC"'))
    open_model, serve = tiny.pipeline(reader="open", grounder_kind="owlvit", threshold=0.0), demo.serve

    def load(name, **_):
        LOADED.wait(60 * (name == "open"))
        return {"open": open_model}[name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(folder / "uploads"))
        patch.setattr("mner.demo.session.load_pipeline", load)
        patch.setattr(demo, "serve", lambda *arguments: apps.append(serve(*arguments, block=False)))
        assert main(["demo", "--model", str(model), "--port", str(port), "--box_threshold", "0"]) == 0
        yield port, folder / "uploads"
        apps[0].close()


@pytest.fixture(scope="module")
def tab(served):
    """One tab for all the tests, since loading the page costs more than they do. It is a phone in dark mode."""
    with phone(color_scheme="dark") as tab:
        tab.goto(f"http://127.0.0.1:{served[0]}")
        yield tab


@pytest.fixture
def page(tab):
    yield tab
    for label in ("Labels", "Watch list", "Entity threshold", "Box threshold"):
        tab.get_by_label(label).fill("")
    if tab.locator(THUMBNAILS).count():
        tab.locator("#images").get_by_label("Clear").click()
        expect(tab.locator(THUMBNAILS)).to_have_count(0)


def upload(page, images, expected):
    files = [{"name": name, "mimeType": mimetypes.guess_type(name)[0], "buffer": data} for name, data in images]
    page.locator("#images input[type=file]").set_input_files(files)
    expect(page.locator(THUMBNAILS)).to_have_count(expected)


def find(page, text=None, images=()):
    if text is not None:
        page.get_by_label("Post").fill(text)
    if images:
        upload(page, images, len(images))
    page.get_by_role("button", name="Find entities").click()
    return page.locator("#result")


def choose(page, model):
    page.get_by_label("Model", exact=True).click()
    page.get_by_role("option", name=model, exact=True).click()


def contrast(element):
    """Between the commonest colour on the screen there, and the one least like it."""
    pixels = numpy.array(Image.open(io.BytesIO(element.screenshot())).convert("RGB")).reshape(-1, 3)
    levels, counts = numpy.unique((pixels / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05, return_counts=True)
    background = levels[counts.argmax()]
    return max(levels[-1] / background, background / levels[0])


@pytest.mark.slow
def test_a_post_with_two_images_on_a_dark_phone(page):
    expect(page.get_by_label("Entity threshold")).to_have_value("")
    text = TEXT + " <u>a</u> ${1+1} {{b}}"
    result = find(page, text, [("a.png", png(picture(size=(900, 600)))), ("b.png", png(picture()))])
    expect(result).to_contain_text("Oslo<i>LOC")
    expect(result.locator("figure")).to_have_count(2)
    expect(result.locator('.box[title="Ada Quill · person"]').first).to_be_visible()
    expect(result.locator("p")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.body.classList.contains('dark')")
    for _ in ("dark", "light"):
        parts = ("p", "p mark", ".note", ".note bdi", ".label")
        assert [part for part in parts if contrast(result.locator(part).first) < 4.5] == []
        page.evaluate("document.body.classList.toggle('dark')")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert all(
        0 <= box["x"] <= PHONE["width"] - box["width"]
        for box in (each.bounding_box() for each in result.locator("img").all())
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
    result, threshold = find(page, TEXT, [("a.png", png(picture()))]), page.get_by_label("Box threshold")
    expect(result.locator(".box").first).to_be_visible()
    threshold.fill("1")
    expect(result).to_contain_text("The input has changed")
    expect(find(page)).to_contain_text("Not found in the picture: Ada Quill Oslo")
    expect(result.locator(".box")).to_have_count(0)
    assert contrast(result.locator("p mark.unseen").first) >= 4.5
    page.locator("#images").get_by_label("Clear").click()
    expect(result).to_contain_text("The input has changed")


@pytest.mark.slow
def test_what_goes_wrong_is_said_in_place_of_the_result(page, served):
    expect(find(page, " ").get_by_text("Type a post, add a picture")).to_be_in_viewport(ratio=1)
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
def test_four_pictures_are_shown_and_a_fifth_is_refused_at_once(page):
    upload(page, [(f"{size}.png", png(picture(size=(size, 48)))) for size in (61, 62)], 2)
    upload(page, [(f"{size}.png", png(picture(size=(size, 48)))) for size in (63, 64, 65)], 4)
    expect(page.get_by_text("up to 4 pictures or videos a post. Left out: 65.png")).to_be_in_viewport()
    page.locator("#images").scroll_into_view_if_needed()
    for thumbnail in page.locator(THUMBNAILS).all():
        expect(thumbnail).to_be_in_viewport(ratio=0.99)
    page.get_by_test_id("toast-close").click()


@pytest.mark.slow
def test_a_video_with_no_text_and_a_watch_list(page):
    page.get_by_label("Watch list").fill("Bergen\n")
    clip = video([Image.new("RGB", (320, 160), "white")] * 2 + [sign("Bergen")[0]] * 2, rate=1)
    expect(find(page, "", [("clip.mp4", clip)])).to_contain_text(
        re.compile("Only in the picture:.* Bergen.*id: Bergen")
    )
    expect(page.locator("#result figcaption").last).to_contain_text(re.compile(r"At 0:0[23].0:.* Bergen"))


@pytest.mark.slow
def test_examples_models_and_labels(page):
    result, labels = page.locator("#result"), page.get_by_label("Labels")
    page.get_by_role("button", name="A screenshot").click()
    expect(result.locator("figure")).to_have_count(1)
    expect(result.locator(".note").first).to_be_in_viewport()
    expect(page.get_by_label("Names in the pictures")).to_be_checked()
    page.get_by_role("button", name="Any labels").click()
    expect(result).to_contain_text("Empty Labels, or set Model to base or open.")
    choose(page, "small")  # the fixture cannot load it
    expect(find(page)).to_contain_text("That failed")
    page.get_by_label("Entity threshold").fill("0.01")
    choose(page, "open")  # which is slow to load
    labels.fill("drug")
    labels.press("Enter")
    labels.press_sequentially("dose")
    expect(find(page).get_by_text("Looking…")).to_be_in_viewport(ratio=1)
    LOADED.set()
    expect(result).to_contain_text("ibuprofen")
    expect(result).to_contain_text("Only these were looked for: drug, dose. Empty Labels to find people")
    assert {"drug", "dose"} >= set(result.locator("p b").all_text_contents()) != set()
    expect(page.get_by_label("Entity threshold")).to_have_value("0.01")
    expect(page.get_by_label("Entity threshold")).to_have_attribute("placeholder", "0")


@pytest.mark.slow
def test_a_cut_connection_takes_the_old_result_down(tab):
    """The last to use the tab, which stays cut off."""
    expect(result := find(tab, TEXT)).to_contain_text("Oslo")
    expect(tab.get_by_text("Save as PNG")).to_be_visible()
    tab.context.set_offline(True)
    expect(find(tab).get_by_text("That failed")).to_be_in_viewport(ratio=1)
    expect(result).not_to_contain_text("Oslo")
    expect(tab.get_by_text("Save as PNG")).to_be_hidden()


@pytest.mark.slow
def test_a_visitor_cannot_name_a_path_or_a_url(served, tmp_path):
    picture().save(tmp_path / "private.png")
    LOADED.set()

    def call(file, text=TEXT):
        data = [text, file and [{"image": file}], "", "open", 0.5, 0.5, False, ""]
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
