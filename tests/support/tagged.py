"""Tagged files with chosen entities, and the report's command over them."""

import csv
from pathlib import Path

from mner.processing.entities import BOX_KEYS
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


def sighting(cue="logo", box=(8, 8, 40, 36), image_index=0, time=None, duration=None):
    corners = dict(zip(BOX, box, strict=True))
    return {"box": corners, "box_score": 0.9, "box_cue": cue, "image_index": image_index} | {
        "time": time,
        "duration": duration,
    }


def named(word, *sightings, kind="ORG", id=None):
    """An entity as today's `mner predict` writes it."""
    best = {key: sightings[0][key] if sightings else None for key in BOX_KEYS}
    return {"word": word, "entity_group": kind, "score": 1, **best, "sightings": list(sightings), "id": id}


def row(*entities, shown=(), **more):
    """A tagged post that names `entities`, and whose pictures alone hold those of `shown`."""
    text = " and ".join(one["word"] for one in entities)
    starts = [text.index(one["word"]) for one in entities]
    own = [
        one | {"start": at, "end": at + len(one["word"]), "source": "text"}
        for one, at in zip(entities, starts, strict=True)
    ]
    seen = [one for one in own if one["id"] and one["box"]] + [one | {"source": "picture"} for one in shown]
    seen = [{"name": one["word"]} | {k: v for k, v in one.items() if k not in ("word", "start", "end")} for one in seen]
    return {"text": text, "entities": own, "spotted": seen} | more
