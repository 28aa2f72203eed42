"""The examples for the names of a text: every candidate of every name, and whether it is right."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ...evaluation.grounded_metrics import MIN_IOU
from ...linking.candidates import Candidate, Case
from ...linking.cue_linker import CueLinker
from ...linking.features import evidence_table
from ...linking.subjects import Mention, Subject, subjects_of
from ...processing.entities import WHOLE, Box
from ...processing.names import same_name
from .lessons import Lesson, Question

STRANGERS, STRANGER_WEIGHT = 3, 0.06  # names from other posts that each picture is also asked for
CLOSE_UP_WEIGHT = 0.3  # a close-up always shows its name, which a post seldom does
LOGO_CROPS, MIN_LOGO = 2, -2.5  # crops are slow, so only so many are scored, of logos with at least this log score


def table_of(
    candidates: Sequence[Candidate], questions: Sequence[Question], features: Sequence[str | None], share: float = 1
) -> Tensor:
    """[C,2+F]: whether each candidate is right, its weight and its evidence. `share` weighs the names with looks."""
    asked = [questions[candidate.subject] for candidate in candidates]
    heads = [
        (
            any(one.box.overlap(box) > MIN_IOU for box in question.boxes),
            question.weight * (share if question.subject.has_looks else 1),
        )
        for one, question in zip(candidates, asked, strict=True)
    ]
    evidence = evidence_table([candidate.evidence for candidate in candidates], features)
    return torch.cat([torch.tensor(heads, dtype=torch.float32).view(-1, 2), evidence], 1)


def _crops(case: Case) -> list[Box]:
    logos = [box for box, score in case.shown.scene.named["logo"].best("logo")[:LOGO_CROPS] if score > MIN_LOGO]
    return [*logos, WHOLE]


def _as_mentioned(question: Question) -> Question:
    """A name that only the picture shows is asked for as if it were the whole text."""
    own = question.subject
    [alone] = subjects_of(own.name, [Mention(own.name, 0, own.role, own.prompt)])
    return question if own.mentions else replace(question, subject=alone)


def examples_of(linker: CueLinker, lesson: Lesson, others: Sequence[Subject], chance: random.Random) -> Tensor:
    """As in `table_of`, before the crops are scored, and after."""
    own, drawn = lesson.questions, chance.choices(others, k=STRANGERS) if others else []
    strangers = [other for other in drawn if not any(same_name(other.name, one.subject.name) for one in own)]
    questions = [_as_mentioned(lesson.close_up)] if lesson.close_up else [one for one in own if one.subject.mentions]
    if any(one.subject.has_looks for one in questions):  # other posts' things teach that a fitting region is not enough
        questions += [Question(other, [], "", STRANGER_WEIGHT) for other in strangers]
    if lesson.close_up:
        questions = [replace(one, weight=one.weight * CLOSE_UP_WEIGHT) for one in questions]
    [case], config = linker.cases([one.subject for one in questions], {0: lesson.shown}), linker.linker.config
    things = [candidate for candidate in case.candidates if case.subjects[candidate.subject].has_looks]
    if "looks" not in config.cues or not things:
        return table_of(case.candidates, questions, config.features)
    crops = _crops(case)
    linker.perceiver.look_closer([(lesson.shown, crop) for crop in crops])
    tables = [table_of(case.candidates, questions, config.features, 0.3)]
    for scored, share in ((crops, 0.45), (chance.sample(crops, max(len(crops) - 1, 1)), 0.25)):  # in use, not all are
        copies = [replace(candidate, evidence=dict(candidate.evidence)) for candidate in things]
        linker.looks.add_evidence(case, copies, scored)
        tables.append(table_of(copies, questions, config.features, share))
    return torch.cat(tables)
