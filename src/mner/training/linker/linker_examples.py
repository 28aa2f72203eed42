"""Boxed posts to the linker's examples: every candidate of every entity, and whether it is right."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from PIL import Image
from torch import Tensor

from ...data.corpora.rows import Row, is_visible
from ...evaluation.grounded_metrics import MIN_IOU
from ...processing.boxes.cue_box_finder import CueBoxFinder, watched
from ...processing.boxes.region_finder import PreparedImage
from ...processing.cues.evidence import Candidate, Corners, Mention, Subject, overlap, subjects_of
from ...processing.cues.visibility import add_text_evidence

UNKNOWN_WEIGHT = 0.15  # where it cannot be told whether an entity is shown, a box is a guess, and slightly discouraged
STRANGERS = 3  # names from other posts that each picture is also asked for
STRANGER_WEIGHT = 0.06
CLOSE_UP_SIDES, MIN_CLOSE_UP = (1.2, 3.0), 64  # times the logo's longer side; pixels
CROP_SHARE = 0.75  # in use, not every crop is scored


class Example(NamedTuple):
    evidence: dict[str, float]
    is_right: bool
    weight: float


@dataclass
class Question:
    subject: Subject
    boxes: list[Corners]
    weight: float


def mentions_of(row: Row, finder: CueBoxFinder, prompts: dict[str, str]) -> list[Mention]:
    return finder.mentions(row["text"], [(one["start"], one["end"], one["type"]) for one in row["entities"]], prompts)


def questions_of(row: Row, mentions: list[Mention], prior: Tensor) -> list[Question]:
    """Their boxes are still in pixels."""
    subjects, questions = subjects_of(row["text"], mentions), []
    add_text_evidence(row["text"], mentions, subjects, prior)
    for subject in subjects:
        entities = [row["entities"][at] for at in subject.mentions]
        boxes = [tuple(box) for entity in entities for box in entity["boxes"]]
        is_unknown = not boxes and any(is_visible(entity) is None for entity in entities)
        questions.append(Question(subject, boxes, UNKNOWN_WEIGHT if is_unknown else 1))
    return questions


def _with_strangers(own: list[Question], text: str, others: Sequence[Subject], chance: random.Random) -> list[Question]:
    """Things that other posts name teach that a fitting region is not enough; unmentioned, they teach `spot`."""
    drawn = [other for other in chance.choices(others, k=STRANGERS) if other.name.casefold() not in text.casefold()]
    return [
        *own,
        *(Question(other, [], STRANGER_WEIGHT) for other in drawn),
        *(Question(watched(other.name, other.role), [], 0.5) for other in drawn),
        *(replace(one, subject=watched(one.subject.name, one.subject.role), weight=one.weight / 2) for one in own),
    ]


def close_up(
    prepared: PreparedImage, own: Sequence[Question], chance: random.Random
) -> tuple[Image.Image, list[Question]] | None:
    """A crop around a small logo, as if someone had photographed the logo itself. Posts hold few such pictures."""
    width, height = prepared.frame.size
    for question in (question for question in own if question.subject.role == "organization"):
        for left, top, right, bottom in question.boxes[:1]:
            side = max(right - left, bottom - top) * chance.uniform(*CLOSE_UP_SIDES)
            if MIN_CLOSE_UP <= side < 0.9 * max(width, height):
                across, down = min(side, width), min(side, height)
                x = min(max(chance.uniform(right - across, left), 0), width - across)
                y = min(max(chance.uniform(bottom - down, top), 0), height - down)
                scale = prepared.picture.width / width
                picture = prepared.picture.crop(tuple(round(e * scale) for e in (x, y, x + across, y + down)))  # type: ignore[arg-type]
                moved = [
                    tuple(scale * (edge - at) for edge, at in zip(box, (x, y) * 2, strict=True))
                    for box in question.boxes
                ]
                return picture, [replace(question, boxes=moved)]  # type: ignore[arg-type]
    return None


def examples_of(
    finder: CueBoxFinder,
    prepared: PreparedImage,
    text: str,
    own: list[Question],
    others: Sequence[Subject],
    chance: random.Random,
) -> Iterator[Example]:
    """Each candidate before any crop is scored, as the linker first sees it, and again with some crops scored."""
    has_things = others and not all(question.subject.is_person for question in own)
    questions = _with_strangers(own, text, others, chance) if has_things else own
    subjects, size = [question.subject for question in questions], prepared.frame.size * 2
    seen = finder.look_at(prepared, subjects)
    candidates = finder.candidates(seen, subjects, seen.scene.people_shown)

    def example(candidate: Candidate, share: float) -> Example:
        question = questions[candidate.subject]
        box = tuple(edge * side for edge, side in zip(candidate.box, size, strict=True))
        is_right = any(overlap(box, gold) > MIN_IOU for gold in question.boxes)  # type: ignore[arg-type]
        return Example(dict(candidate.evidence), is_right, share * question.weight)

    boxes = list(dict.fromkeys(candidate.crop for candidate in candidates if candidate.crop))
    if not boxes or "looks" not in finder.cues:
        yield from (example(candidate, 1) for candidate in candidates)
        return
    yield from (example(one, 1 if subjects[one.subject].is_person else 0.4) for one in candidates)
    vectors = finder.looks.crops(prepared.picture, seen.scene.faces, boxes)
    things = [candidate for candidate in candidates if not subjects[candidate.subject].is_person]
    for _ in range(2):
        copies = [replace(candidate, evidence=dict(candidate.evidence)) for candidate in things]
        finder.looks.add_evidence(
            subjects, copies, {box: vectors[box] for box in boxes if chance.random() < CROP_SHARE}
        )
        yield from (example(candidate, 0.5) for candidate in copies)
