"""Tagged files with chosen entities, and the report's command over them."""

import csv
from pathlib import Path

from mner_command import main

from .corpora import write_json_lines

BOX = {"xmin": 8, "ymin": 8, "xmax": 40, "ymax": 36}


def found(text, word, kind, image=None):
    """`image` is the index of the image that shows it."""
    span = {"word": word, "entity_group": kind, "start": text.index(word), "end": text.index(word) + len(word)}
    return span | {"score": 1, "box": None if image is None else BOX, "box_score": 0.9, "image_index": image}


def spotted(*names):
    return [{"name": name, "box": BOX, "box_score": 0.9, "image_index": 0} for name in names]


def post(*words, kind="PER", image_index=None, **more):
    text = " and ".join(words)
    return {"text": text, "entities": [found(text, word, kind, image_index) for word in words]} | more


def report(posts, *flags):
    """The exit status, in the current folder."""
    return main(["report", str(write_json_lines(Path("tagged.jsonl"), posts)), *flags])


def counts_in(path, *columns):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: " ".join(row[column] for column in columns).strip() for row in csv.DictReader(file)}


def counted(posts, *columns, flags=()):
    assert report(posts, "--output", "counts.csv", *flags) == 0
    return counts_in("counts.csv", *columns)
