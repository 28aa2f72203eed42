"""How much of what a model finds in a text it still finds in a screenshot of it, and what a blur of names misses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy
from tqdm.auto import tqdm

from ..data.corpora.rows import Row
from ..drawing.screenshot import THEMES, Screenshot
from ..inference.installed_pipeline import MnerPipeline
from ..processing.entities import Box
from ..processing.names import fullest_by_type, name_key

RIGHT_OVERLAP = 0.5
COVERED_SHARE = 0.95  # of a name's ink, on each of its lines
INK_CONTRAST = 64


def _written(entities: Sequence[Row]) -> list[Box]:
    return [Box(**one["box"]) for entity in entities for one in entity["sightings"] if one["box_cue"] == "text"]


def _covers(boxes: Sequence[Box], shot: Screenshot, place: Box) -> bool:
    greys, (left, top, right, bottom) = numpy.asarray(shot.image.convert("L"), int), map(round, place)
    down, across = numpy.nonzero(numpy.abs(greys[top:bottom, left:right] - greys[0, 0]) > INK_CONTRAST)
    x, y, covered = across + left, down + top, numpy.zeros(len(down), bool)
    for box in boxes:
        more = min(box.width, box.height) // 5  # the margin of the blur in docs/picture-names.md
        covered |= (box.xmin - more <= x) & (x < box.xmax + more) & (box.ymin - more <= y) & (y < box.ymax + more)
    return bool(covered.sum() >= COVERED_SHARE * covered.size)


def _outcomes(shot: Screenshot, gold: Sequence[Row], plain: Sequence[Row], found: Sequence[Row]) -> Iterator[str]:
    """A short form may come as a sighting of the full name that it stands for."""
    fullest = fullest_by_type([entity["word"] for entity in plain], [entity["entity_group"] for entity in plain])
    for entity, full in zip(plain, fullest, strict=True):
        yield "entities"
        if same := [one for one in found if name_key(one["word"]) in (name_key(entity["word"]), name_key(full))]:
            yield "named"
            lines = shot.lines_of(entity["start"], entity["end"])
            if all(any(box.overlap(line) > RIGHT_OVERLAP for box in _written(same)) for line in lines):
                yield "boxed"
    people = [one for one in found if one["entity_group"] == "PER"]
    for entity in (entity for entity in gold if entity["type"] == "PER"):
        yield "people"
        inks = shot.ink_of(entity["start"], entity["end"]).values()
        for outcome, boxes in (("missed", _written(people)), ("missed_by_all", _written(found))):
            if not all(_covers(boxes, shot, ink) for ink in inks):
                yield outcome


def _summary(counts: Counter[str]) -> dict[str, Any]:
    def percent(part: str, whole: str) -> float | None:
        return 100 * counts[part] / counts[whole] if counts[whole] else None

    return {
        "entities_in_the_text": counts["entities"],
        "percent_found": percent("named", "entities"),
        "percent_found_and_boxed": percent("boxed", "entities"),
        "written_names_of_people": counts["people"],
        "not_covered_by_a_person": counts["missed"],
        "percent_not_covered_by_a_person": percent("missed", "people"),
        "not_covered_by_any_name": counts["missed_by_all"],
    }


def screenshot_scores(ner: MnerPipeline, rows: Sequence[Row]) -> dict[str, Any]:
    counts = {theme: Counter[str]() for theme in THEMES}
    for row, plain in zip(tqdm(rows, "Screenshots", disable=None), ner([row["text"] for row in rows]), strict=True):
        for theme in THEMES:
            shot = Screenshot(row["text"], theme)
            counts[theme].update(_outcomes(shot, row["entities"], plain, ner(image=shot.image)))
    return {"posts": len(rows)} | {theme: _summary(own) for theme, own in counts.items()}
