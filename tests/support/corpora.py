"""Invented corpora, written in the layouts of the real ones."""

import json
import re
from itertools import product

from PIL import Image, ImageDraw

PEOPLE, PLACES = ["Ada Quill", "Bo", "Cyra Venn", "Dov"], ["Oslo", "Lima", "New Delhi"]
PATTERNS = ["{} visits {} today", "we saw {} in {}", "{} of Acme loves {} !"]
VOCABULARY = sorted(
    set(re.findall(r"[a-z]+", " ".join([*PEOPLE, *PLACES, *PATTERNS, "bank person firm town"]).lower()))
)
COLOURS = {"people": "red", "animals": "green", "vehicles": "blue"}
NESTED = [
    {"tokens": ["Bank", "of", "Oslo", "loves", "Bo"], "entities": [(0, 3, "ORG"), (2, 3, "LOC"), (4, 5, "PER")]},
    {"tokens": ["we", "saw", "Acme", "Bank", "of", "Lima"], "entities": [(2, 6, "ORG"), (2, 3, "ORG"), (5, 6, "LOC")]},
    {"tokens": ["Ada", "Quill", "visits", "New", "Delhi"], "entities": [(0, 2, "PER"), (3, 5, "LOC"), (4, 5, "LOC")]},
    {"tokens": ["we", "saw", "today"], "entities": []},
]


def sentences():
    """Words with IOB2 tags."""
    for pattern, person, place in product(PATTERNS, PEOPLE, PLACES):
        slots, words = [(place, "LOC"), (person, "PER")], []
        for token in pattern.split():
            name, kind = slots.pop() if token == "{}" else (token, "ORG" if token == "Acme" else None)
            words += [(word, f"{'I' if at else 'B'}-{kind}" if kind else "O") for at, word in enumerate(name.split())]
        yield words


def picture(box=(8, 8, 40, 36), colour="red", size=(64, 48)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle(box, fill=colour)
    return image


def splits():
    posts = list(enumerate(sentences()))
    return {"train": [post for post in posts if post[0] % 7 > 1], "valid": posts[::7], "test": posts[1::7]}


def write_twitter(folder, images=True, first_id=0):
    (folder / "images").mkdir(parents=True)
    for split, posts in splits().items():
        blocks = [f"IMGID:{first_id + n}\n" + "".join(f"{word}\t{tag}\n" for word, tag in words) for n, words in posts]
        (folder / f"{split}.txt").write_text("\n".join(blocks))
        for number, _ in posts if images else ():
            picture((number, 4, number + 20, 30)).save(folder / "images" / f"{first_id + number}.jpg")
    return folder


def write_json_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def voc(objects, size=(64, 48)):
    def item(names, box):
        corners = "".join(f"<{k}>{v}</{k}>" for k, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=False))
        named = "".join(f"<name>{name}</name>" for name in names)
        return f"<object>{named}{corners and f'<bndbox>{corners}</bndbox>'}</object>"

    sides = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>wrong.jpg</filename>{sides}{''.join(item(*entry) for entry in objects)}</annotation>"


def write_flickr(folder, count=60):
    """Each image shows one rectangle, whose colour is its type. The xml states twice the image's size."""
    for name in ("Sentences", "Annotations", "images"):
        (folder / name).mkdir(parents=True)
    for number in range(count):
        kind, left = list(COLOURS)[number % 3], 4 + number % 4 * 9
        box = (left, 8, left + 28, 40 - number // 6)
        picture(box, COLOURS[kind]).save(folder / "images" / f"{number}.png")
        objects = [(["1", "7"], [2 * edge for edge in box]), (["2"], [])]
        (folder / "Annotations" / f"{number}.xml").write_text(voc(objects, (128, 96)))
        caption = f"[/EN#1/{kind}/other a {COLOURS[kind]} one] near [/EN#2/scene town] {number} [/EN#0/notvisual today]"
        (folder / "Sentences" / f"{number}.txt").write_text(caption + "\n")
    for split, numbers in {
        "train": range(count - 8),
        "val": range(count - 8, count - 4),
        "test": range(count - 4, count),
    }.items():
        (folder / f"{split}.txt").write_text("".join(f"{number}\n" for number in numbers))
    return folder
