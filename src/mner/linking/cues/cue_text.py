"""The text cue: the places where a name is written, and the logos that it is written in."""

from collections.abc import Iterator
from math import log

from ...perception.scene import Scene
from ...processing.entities import Box
from ..candidates import Candidate, Case, Cue, Evidence
from ..written_names import MATCH_FEATURES
from .cue_things import LOGO_MARGIN

EMBLEM_POOL, MIN_EMBLEM, EMBLEM_RANGE = 25, -4.0, 2.0  # regions; a log score; its distance from the best


def _logo_around(scene: Scene, writing: Box) -> Box | None:
    """A brand's name is often the lower part of its logo."""
    pool = scene.named["logo"].top("logo", EMBLEM_POOL)
    for box, score in pool:
        is_likely = score > max(MIN_EMBLEM, pool[0][1] - EMBLEM_RANGE)
        if is_likely and writing.share_inside(box) > 0.6 and 1.6 * writing.area < box.area < 14 * writing.area:
            return box.grown(LOGO_MARGIN)
    return None


def _propose(case: Case) -> Iterator[Candidate]:
    for number, (subject, matches) in enumerate(zip(case.subjects, case.matches, strict=True)):
        for rank, match in enumerate(matches):
            evidence = match.evidence | {"cue_text": 1.0, "first_written": rank == 0}
            if logo := None if subject.is_person or len(match.boxes) > 1 else _logo_around(case.shown.scene, match.box):
                yield Candidate(number, logo, "logo", evidence | {"written_on_logo": 1.0}, match=match)
            for box in match.boxes:
                yield Candidate(number, box, "text", evidence | {"logo_around": logo is not None}, match=match)


def _describe(case: Case, candidate: Candidate) -> Evidence:
    """A box around the written name may be its logo, or the thing that it is printed on."""
    matches, box = case.matches[candidate.subject], candidate.box
    evidence = {"lines": log(1 + len(case.writing.lines)), "written_anywhere": matches[0].quality if matches else 0}
    if inside := next((match for match in matches if match.box.share_inside(box) > 0.7), None):
        evidence["written_inside"] = inside.quality
        evidence["written_fills"] = inside.quality * min(inside.box.area / max(box.area, 1e-9), 1) ** 0.5
    return evidence


FEATURES = ("cue_text", "first_written", "written_on_logo", "logo_around", *MATCH_FEATURES)
TEXT = Cue((*FEATURES, "lines", "written_anywhere", "written_inside", "written_fills"), _propose, _describe)
