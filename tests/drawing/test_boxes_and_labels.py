"""Nothing that is boxed is hidden, and every label can be read."""

import io
from itertools import combinations

import numpy
import pytest
from PIL import Image, ImageColor

import mner
from mner.drawing.typesetting import words
from mner.processing.entities import Box
from support.browser import phone

PAPER, BOXED = (200, 200, 200), (60, 60, 60)
# A logo that touches a word, lines close above each other, a box in a corner, and two things in one box.
PLACES = {
    "Women of the World": ("logo", Box(30, 20, 100, 90)),
    "Kindle": ("text", Box(112, 20, 260, 80)),
    "PTA": ("text", Box(300, 130, 345, 150)),
    "Oslo": ("text", Box(280, 162, 440, 182)),
    "Bergen": ("text", Box(290, 194, 400, 214)),
    "Zed Motor Company": ("logo", Box(472, 0, 512, 30)),
    "Acme": ("logo", Box(60, 200, 140, 250)),
    "Acme's Maker": ("object", Box(60, 200, 140, 251)),
}


@pytest.fixture(scope="module")
def page():
    image = Image.new("RGB", (512, 296), PAPER)
    for _, box in PLACES.values():
        image.paste(BOXED, box)
    found = [{"word": name, "box": box._asdict(), "box_cue": cue} for name, (cue, box) in PLACES.items()]
    return mner.render(entities=found, image=image)


def check_pixels(shown, page, corner, scale):
    """What a box holds is as it was, and the box's own colour runs along it."""
    pixels = numpy.array(shown.convert("RGB"), int)
    for thing in page.posts[0].things:
        left, top, right, bottom = (numpy.array(PLACES[thing.name][1]) * scale + [*corner, *corner]).round().astype(int)
        assert numpy.abs(pixels[top + 3 : bottom - 3, left + 2 : right - 2] - BOXED).max() < 30, thing.name
        beside = numpy.hstack([pixels[top:bottom, left - 7 : left + 1], pixels[top:bottom, right - 1 : right + 7]])
        assert (beside == ImageColor.getrgb(thing.colour)).all(-1).any(1).mean() > 0.9, thing.name


def test_in_a_png(page, tmp_path):
    page.save(tmp_path / "x.png")
    shown = Image.open(tmp_path / "x.png")
    is_paper = (numpy.array(shown) == PAPER).all(-1)
    rows, columns = (numpy.flatnonzero(is_paper.sum(axis) > 100) for axis in (1, 0))
    check_pixels(shown, page, (columns[0], rows[0]), (columns[-1] + 1 - columns[0]) / 512)


@pytest.mark.slow
def test_in_a_browser(page):
    with phone() as tab:
        tab.set_content(str(page))
        for width in (390, 1000):
            tab.set_viewport_size({"width": width, "height": 900})
            measure = "all => all.map(one => one.getBoundingClientRect()).map(r => [r.left, r.top, r.right, r.bottom])"
            labels, boxes, [image] = (
                [Box(*box) for box in tab.locator(kind).evaluate_all(measure)]
                for kind in (".label:visible", ".box", "img")
            )
            assert len(labels) == len(boxes) == len(PLACES)
            assert max(label.shared_area(box) for label in labels for box in boxes) < 3  # layout rounds
            assert max(one.shared_area(other) for one, other in combinations(labels, 2)) < 1
            assert all(0 <= label.xmin < label.xmax <= width and label.height >= 14 for label in labels)
            assert tab.locator(".label:visible").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
            check_pixels(Image.open(io.BytesIO(tab.screenshot())), page, image[:2], image.width / 512)
        legend = tab.locator(".note bdi").all_text_contents()
        assert legend == [f"{number} {name}" for number, name in enumerate(PLACES, 1)]
        assert all(
            any(item.startswith(label) for item in legend) for label in tab.locator(".label").all_text_contents()
        )


def test_emoji_are_drawn_whatever_fonts_are_installed(monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    drawn = list(words("🚀🔥🥳🦉👍🏽🇳🇴", 30))
    shapes = {bytes(word.font.getmask(word.text)) for word in drawn}
    assert len(shapes - {bytes(word.font.getmask("\U000e1234")) for word in drawn}) == len(drawn) == 6
