"""Boxed posts as lessons for a linker: a picture, and the names that it does and does not show."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from typing import NamedTuple

from ...data.corpora.rows import Row, is_visible
from ...data.row_images import prepare_rows
from ...evaluation.scoring import gold_of
from ...inference.engine import Engine
from ...linking.prompt_linker import CUE_OF_ROLE
from ...linking.subjects import Subject, unmentioned
from ...perception.perceiver import Shown
from ...processing.entities import WHOLE, Box
from ...processing.media.pixels import PreparedImage

UNKNOWN_WEIGHT = 0.15  # where it cannot be told whether an entity is shown, a box is a guess, and slightly discouraged
NEAR, FILLING = (1.2, 3.0), (1.03, 1.6)  # a close-up's sides, in those of its logo
MIN_NEAR, MIN_FILLING = 64, 40  # pixels: the side of the close-up, and that of the logo


@dataclass
class Question:
    subject: Subject
    boxes: list[Box]  # none if it is not shown
    cue: str
    weight: float = 1.0


class Lesson(NamedTuple):
    number: int  # of its post
    shown: Shown
    questions: list[Question]
    close_up: Question | None = None  # what it is a close-up of


def questions_of(row: Row, engine: Engine) -> list[Question]:
    """For the names of the text, then those that only the picture shows. Their boxes are still in pixels."""
    questions = []
    for subject in engine.placer.subjects(gold_of(row, engine)):
        own = [row["entities"][at] for at in subject.mentions]
        boxes = [Box(*box) for entity in own for box in entity["boxes"]]
        cue = next((entity["cue"] for entity in own if entity.get("cue")), CUE_OF_ROLE[subject.role])
        is_unknown = not boxes and any(is_visible(entity) is None for entity in own)
        questions.append(Question(subject, boxes, cue, UNKNOWN_WEIGHT if is_unknown else 1))
    for one in row.get("unmentioned") or ():
        subject = unmentioned(one["word"], engine.roles.of_type(one["type"]))
        questions.append(Question(subject, [Box(*box) for box in one["boxes"]], one["cue"]))
    return questions


def _part_around(box: Box, across: float, down: float, size: tuple[int, int], chance: random.Random) -> Box:
    across, down = min(across, size[0]), min(down, size[1])
    x = min(max(chance.uniform(box.xmax - across, box.xmin), 0), size[0] - across)
    y = min(max(chance.uniform(box.ymax - down, box.ymin), 0), size[1] - down)
    return Box(x, y, x + across, y + down)


def _close_ups(size: tuple[int, int], own: Sequence[Question], chance: random.Random) -> Iterator[tuple[Box, Question]]:
    """Parts of a picture, as if someone had photographed a logo itself: one from near, and one that the logo fills.

    Posts hold few such pictures. Without them, a tuner takes a piece of a large logo for the whole.
    """
    for question in (one for one in own if one.subject.role == "organization" and one.boxes):
        box = question.boxes[0]
        if MIN_NEAR <= (side := max(box.width, box.height) * chance.uniform(*NEAR)) < 0.9 * max(size):
            yield _part_around(box, side, side, size, chance), question
            break
    logos = [(box, one) for one in own if one.cue == "logo" for box in one.boxes if box.area >= MIN_FILLING**2]
    if logos:
        box, question = max(logos, key=lambda pair: pair[0].area)
        across, down = box.width * chance.uniform(*FILLING), box.height * chance.uniform(*FILLING)
        yield _part_around(box, max(across, down / 2), max(down, across / 2), size, chance), question


def _within(part: Box, question: Question) -> Question:
    """With its boxes as fractions of that part of the picture."""
    moved = (Box(*(edge - at for edge, at in zip(box, part[:2] * 2, strict=True))) for box in question.boxes)
    boxes = [box.scaled(1 / part.width, 1 / part.height) for box in moved]
    kept = [box.grown(0) for box in boxes if box.share_inside(WHOLE) > 0.5]
    is_cut = not kept and any(box.shared_area(WHOLE) for box in boxes)
    return replace(question, boxes=kept, weight=0 if is_cut else question.weight)


def lessons_of(engine: Engine, rows: Sequence[Row], asked: Sequence[list[Question]], label: str) -> Iterator[Lesson]:
    """Each post's picture, and after some their close-ups. They are the same every time, so that a cache has them."""

    def pictures() -> Iterator[tuple[int, PreparedImage, list[Question], Question | None]]:
        for number, ((row, prepared), own) in enumerate(
            zip(prepare_rows(engine.eyes, rows, label), asked, strict=True)
        ):
            yield number, prepared, [_within(Box(0, 0, *prepared.frame.size), question) for question in own], None
            for closer in _close_ups(prepared.frame.size, own, random.Random(row["text"])):
                scale = prepared.picture.width / prepared.frame.size[0]
                part = prepared.picture.crop(tuple(map(round, closer[0].scaled(scale, scale))))  # type: ignore[arg-type]
                yield number, engine.eyes.prepare(part), [_within(closer[0], one) for one in own], _within(*closer)

    ahead, behind = tee(pictures())
    batches = engine.perceive((at, {0: prepared}) for at, (_, prepared, *_) in enumerate(ahead))
    for (number, _, questions, close_up), own in zip(
        behind, (own for looks in batches for _, own in looks), strict=True
    ):
        yield Lesson(number, own[0], questions, close_up)
