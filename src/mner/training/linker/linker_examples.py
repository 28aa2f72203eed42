"""Boxed posts to the linker's examples: every candidate of every name, and whether it is right."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from typing import NamedTuple

import torch
from torch import Tensor

from ...data.corpora.rows import Row, is_visible
from ...data.row_images import prepare_rows
from ...evaluation.grounded_metrics import MIN_IOU
from ...evaluation.scoring import gold_of
from ...inference.engine import Engine
from ...linking.candidates import Candidate, Case
from ...linking.cue_linker import CueLinker
from ...linking.features import evidence_table
from ...linking.prompt_linker import CUE_OF_ROLE
from ...linking.subjects import Subject, watched
from ...perception.perceiver import Shown
from ...processing.entities import WHOLE, Box
from ...processing.media.pixels import PreparedImage
from ...processing.names import name_key, same_name

UNKNOWN_WEIGHT = 0.15  # where it cannot be told whether an entity is shown, a box is a guess, and slightly discouraged
WATCHED_WEIGHT, STRANGER_WEIGHT = 0.5, 0.06
STRANGERS = 3  # names from other posts that each picture is also asked for
CLOSE_UP_SIDES, MIN_CLOSE_UP = (1.2, 3.0), 64  # times the logo's longer side; pixels
LOGO_CROPS, MIN_LOGO = 2, -3.0  # crops are slow, so only so many are scored, of logos with at least this log score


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


def questions_of(row: Row, engine: Engine) -> list[Question]:
    """For the names of the text, then those that only the picture shows. Their boxes are still in pixels."""
    questions = []
    for subject in engine.subjects(gold_of(row, engine)):
        own = [row["entities"][at] for at in subject.mentions]
        boxes = [Box(*box) for entity in own for box in entity["boxes"]]
        cue = next((entity["cue"] for entity in own if entity.get("cue")), CUE_OF_ROLE[subject.role])
        is_unknown = not boxes and any(is_visible(entity) is None for entity in own)
        questions.append(Question(subject, boxes, cue, UNKNOWN_WEIGHT if is_unknown else 1))
    for one in row.get("unmentioned") or ():
        subject = watched(one["word"], engine.roles.of_type(one["type"]))
        questions.append(Question(subject, [Box(*box) for box in one["boxes"]], one["cue"], WATCHED_WEIGHT))
    return questions


def _close_up(prepared: PreparedImage, own: Sequence[Question], chance: random.Random) -> tuple[Box, Question] | None:
    """A part around a small logo, as if someone had photographed the logo itself. Posts hold few such pictures."""
    width, height = prepared.frame.size
    for question in (one for one in own if one.subject.role == "organization" and one.subject.mentions and one.boxes):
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
    return replace(question, boxes=[box.grown(0) for box in boxes if box.share_inside(WHOLE) > 0.5])


def lessons_of(engine: Engine, rows: Sequence[Row], asked: Sequence[list[Question]], label: str) -> Iterator[Lesson]:
    """Each post's picture, and after some a close-up. They are the same every time, so that a cache has them."""

    def pictures() -> Iterator[tuple[int, PreparedImage, list[Question]]]:
        for number, ((row, prepared), own) in enumerate(
            zip(prepare_rows(engine.eyes, rows, label), asked, strict=True)
        ):
            yield number, prepared, [_within(Box(0, 0, *prepared.frame.size), question) for question in own]
            if closer := _close_up(prepared, own, random.Random(row["text"])):
                scale = prepared.picture.width / prepared.frame.size[0]
                part = prepared.picture.crop(tuple(map(round, closer[0].scaled(scale, scale))))  # type: ignore[arg-type]
                yield number, engine.eyes.prepare(part), [_within(*closer)]

    ahead, behind = tee(pictures())
    batches = engine.perceive((at, {0: prepared}) for at, (_, prepared, _) in enumerate(ahead))
    for (number, _, questions), own in zip(behind, (own for looks in batches for _, own in looks), strict=True):
        yield Lesson(number, own[0], questions)


def _as_watched(own: Sequence[Question], strangers: Sequence[Subject]) -> list[Question]:
    """The post's names and other posts', as `spot` meets them."""
    shown = {name_key(one.subject.name): one for one in reversed(own)}.values()
    return [
        *(
            replace(one, subject=watched(one.subject.name, one.subject.role), weight=min(one.weight, WATCHED_WEIGHT))
            for one in shown
        ),
        *(Question(watched(other.name, other.role), [], "", WATCHED_WEIGHT) for other in strangers),
    ]


def _crops(case: Case) -> list[Box]:
    logos = [box for box, score in case.shown.scene.named["logo"].best("logo")[:LOGO_CROPS] if score > MIN_LOGO]
    return logos + [WHOLE] * any(subject.mentions and subject.has_looks for subject in case.subjects)


def examples_of(linker: CueLinker, lesson: Lesson, others: Sequence[Subject], chance: random.Random) -> Tensor:
    """[C,2+F]: whether each candidate is right, its weight and its evidence; before its crops are scored, and after."""
    own, drawn = lesson.questions, chance.choices(others, k=STRANGERS) if others else []
    strangers = [other for other in drawn if not any(same_name(other.name, one.subject.name) for one in own)]
    questions = [one for one in own if one.subject.mentions]
    if any(one.subject.has_looks for one in questions):  # other posts' things teach that a fitting region is not enough
        questions += [Question(other, [], "", STRANGER_WEIGHT) for other in strangers]
    questions += _as_watched(own, strangers)
    [case] = linker.cases([question.subject for question in questions], {0: lesson.shown})

    def table(candidates: Sequence[Candidate], share: float) -> Tensor:
        asked = [questions[candidate.subject] for candidate in candidates]
        heads = [
            (
                any(one.box.overlap(box) > MIN_IOU for box in question.boxes),
                question.weight * (share if question.subject.has_looks else 1),
            )
            for one, question in zip(candidates, asked, strict=True)
        ]
        evidence = evidence_table([candidate.evidence for candidate in candidates], linker.linker.config.features)
        return torch.cat([torch.tensor(heads, dtype=torch.float32).view(-1, 2), evidence], 1)

    things = [candidate for candidate in case.candidates if case.subjects[candidate.subject].has_looks]
    if "looks" not in linker.linker.config.cues or not things or not (crops := _crops(case)):
        return table(case.candidates, 1)
    linker.perceiver.look_closer([(lesson.shown, crop) for crop in crops])
    tables = [table(case.candidates, 0.3)]
    for scored, share in ((crops, 0.45), (chance.sample(crops, max(len(crops) - 1, 1)), 0.25)):  # in use, not all are
        copies = [replace(candidate, evidence=dict(candidate.evidence)) for candidate in things]
        linker.looks.add_evidence(case, copies, scored)
        tables.append(table(copies, share))
    return torch.cat(tables)
