"""The sample files of a report for a client: posts about a made-up brand, its logo, and a list of clients."""

import io
from datetime import date

from matplotlib.font_manager import FontProperties, findfont
from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageFont, ImageOps

CLIENTS = """name,aliases,type,description,examples
Korvela,Korvela Outdoor,ORG,maker of rain jackets,korvela-logo.png
US Navy,United States Navy; USN,ORG,the navy of the United States,
Halvik Air,,ORG,regional airline,
"""
POSTS = [
    ("text", "image", "date", "likes"),
    ("New rain jackets from Korvela, out today", "korvela-shop.jpg", date(2025, 3, 3), "1.2K"),
    ("Dry at last, after a week of rain in Oslo", "korvela-poster.jpg", date(2025, 3, 11), 3400),
    ("Grace Hopper joined the US Navy", "hopper.jpg", date(2025, 3, 13), 560),
    ("My #Korvela jacket has survived Bergen", None, date(2025, 3, 14), 87),
    ("The United States Navy is in San Diego", None, date(2025, 3, 25), 45),
    ("Korvela Outdoor opens a shop in Lisbon", None, date(2025, 4, 8), 910),
]


def _logo() -> Image.Image:
    logo, green = Image.new("RGBA", (360, 300)), "#0b6b4f"
    pen = ImageDraw.Draw(logo)
    pen.ellipse((75, 0, 285, 210), green)
    pen.polygon([(105, 150), (160, 55), (190, 110), (210, 85), (255, 150)], "#ffd23f")
    font = ImageFont.truetype(findfont(FontProperties(family="DejaVu Sans", weight="bold")), 64)
    pen.text((180, 258), "KORVELA", green, font, "mm")
    return logo


def _poster(top: str, bottom: str, width: int, place: tuple[int, int]) -> Image.Image:
    poster = ImageOps.colorize(Image.linear_gradient("L").resize((800, 600)), top, bottom)
    logo = ImageOps.contain(_logo(), (width, width))
    poster.paste(logo, place, logo)
    return poster


def _saved(content: Image.Image | Workbook, *layout: str) -> bytes:
    content.save(file := io.BytesIO(), *layout)
    return file.getvalue()


def campaign_files() -> dict[str, bytes]:
    book = Workbook()
    for post in POSTS:
        book.worksheets[0].append(post)
    return {
        "campaign.xlsx": _saved(book),
        "clients.csv": CLIENTS.encode(),
        "korvela-logo.png": _saved(_logo(), "PNG"),
        "korvela-shop.jpg": _saved(_poster("#fdf6e3", "#e8c9a0", 340, (230, 150)), "JPEG"),
        "korvela-poster.jpg": _saved(_poster("#dbeeff", "#5b7f95", 190, (570, 40)), "JPEG"),
    }
