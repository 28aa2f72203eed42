"""Posts to try at a click. The portrait is in the public domain, and the other pictures are drawn here."""

import shutil
from pathlib import Path
from typing import NamedTuple

from matplotlib.cbook import get_sample_data
from PIL import Image, ImageDraw, ImageFont

from ..drawing.screenshot import SAMPLE_POST, Screenshot
from ..drawing.typesetting import BOLD


class Example(NamedTuple):
    title: str
    text: str
    images: list[str]
    labels: str = ""


def _shop(name: str) -> Image.Image:
    image = Image.new("RGB", (900, 600), "#d9b99b")
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 540, 900, 600), "#8d8d8d")
    draw.rectangle((70, 70, 830, 540), "#1f4e5f")
    draw.text((450, 135), name, "#fff6dd", ImageFont.truetype(BOLD, 56), anchor="mm")
    draw.rectangle((110, 250, 590, 500), "#cfe8ef", "#fff6dd", 6)
    draw.rectangle((640, 250, 790, 540), "#7a4a2b", "#fff6dd", 6)
    for left in range(150, 520, 105):
        draw.ellipse((left, 440, left + 85, 490), "#c98a3c")
    for number, left in enumerate(range(50, 850, 80)):
        draw.rounded_rectangle((left, 195, left + 80, 265), 14, "#fff6dd" if number % 2 else "#c0392b")
    return image


def _road_sign(places: dict[str, int]) -> Image.Image:
    image = Image.new("RGB", (900, 600), "#a9d3f5")
    draw, font = ImageDraw.Draw(image), ImageFont.truetype(BOLD, 58)
    draw.ellipse((-300, 420, 1200, 1000), "#6aa05a")
    for left in (260, 620):
        draw.rectangle((left, 330, left + 18, 540), "#666666")
    draw.rounded_rectangle((160, 90, 740, 350), 20, "#0b6b3a", "white", 8)
    for number, (place, distance) in enumerate(places.items()):
        draw.text((205, 170 + 100 * number), place, "white", font, anchor="lm")
        draw.text((695, 170 + 100 * number), str(distance), "white", font, anchor="rm")
    return image


def write_examples(folder: Path) -> list[Example]:
    names = ("screenshot.png", "portrait.jpg", "shop.png", "sign.png")
    screenshot, portrait, shop, sign = (str(folder / name) for name in names)
    Screenshot(SAMPLE_POST).image.save(screenshot)
    shutil.copy(str(get_sample_data("grace_hopper.jpg", asfileobj=False)), portrait)
    _shop("Blue Heron Bakery").save(shop)
    _road_sign({"Lisbon": 42, "Porto": 268}).save(sign)
    return [
        Example("A screenshot", "", [screenshot]),
        Example("A portrait", "Grace Hopper joined the US Navy in 1943, after teaching at Vassar College", [portrait]),
        Example("A road sign", "Left Madrid at dawn, and Lisbon is finally on the signs", [sign]),
        Example("Two pictures", "Breakfast at Blue Heron Bakery, then the long drive from Faro to Porto", [shop, sign]),
        Example("Any labels", "Take 200 mg of ibuprofen for a migraine", [], "drug, dose, disease"),
    ]
