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
CLOSE_UP_SIDES, MIN_CLOSE_UP = (1.2, 3.0), 64  # times the logo's longer side; pixels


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


def _close_up(prepared: PreparedImage, own: Sequence[Question], chance: random.Random) -> tuple[Box, Question] | None:
    """A part around a small logo, as if someone had photographed the logo itself. Posts hold few such pictures."""
    width, height = prepared.frame.size
    for question in (one for one in own if one.subject.role == "organization" and one.boxes):
        left, top, right, bottom = question.boxes[0]
        side = max(right - left, bottom - top) * chance.uniform(*CLOSE_UP_SIDES)
        if MIN_CLOSE_UP <= side < 0.9 * max(width, height):
            across, down = min(side, width), min(side, height)
            x = min(max(chance.uniform(right - across, left), 0), width - across)
            y = min(max(chance.uniform(bottom - down, top), 0), height - down)
            return Box(x, y, x + across, y + down), question
    return None


def _within(part: Box, question: Question) -> Question:
    """With its boxes as fractions of that part of the picture."""
    moved = (Box(*(edge - at for edge, at in zip(box, part[:2] * 2, strict=True))) for box in question.boxes)
    boxes = [box.scaled(1 / part.width, 1 / part.height) for box in moved]
    kept = [box.grown(0) for box in boxes if box.share_inside(WHOLE) > 0.5]
    is_cut = not kept and any(box.shared_area(WHOLE) for box in boxes)
    return replace(question, boxes=kept, weight=0 if is_cut else question.weight)


def lessons_of(engine: Engine, rows: Sequence[Row], asked: Sequence[list[Question]], label: str) -> Iterator[Lesson]:
    """Each post's picture, and after some a close-up. They are the same every time, so that a cache has them."""

    def pictures() -> Iterator[tuple[int, PreparedImage, list[Question], Question | None]]:
        for number, ((row, prepared), own) in enumerate(
            zip(prepare_rows(engine.eyes, rows, label), asked, strict=True)
        ):
            yield number, prepared, [_within(Box(0, 0, *prepared.frame.size), question) for question in own], None
            if closer := _close_up(prepared, own, random.Random(row["text"])):
                scale = prepared.picture.width / prepared.frame.size[0]
                part = prepared.picture.crop(tuple(map(round, closer[0].scaled(scale, scale))))  # type: ignore[arg-type]
                yield number, engine.eyes.prepare(part), [_within(closer[0], one) for one in own], _within(*closer)

    ahead, behind = tee(pictures())
    batches = engine.perceive((at, {0: prepared}) for at, (_, prepared, *_) in enumerate(ahead))
    for (number, _, questions, close_up), own in zip(
        behind, (own for looks in batches for _, own in looks), strict=True
    ):
        yield Lesson(number, own[0], questions, close_up)
