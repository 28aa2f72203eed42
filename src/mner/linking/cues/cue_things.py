"""The regions that might be a logo, a landmark or a product. The looks cue then tells which one."""

from collections.abc import Iterator
from functools import cache

from ...perception.scene import Scene
from ...processing.entities import WHOLE, Box
from ..candidates import Candidate, Case, Cue, Evidence, phrase_of

LOGOS, PRODUCTS = 4, 2
LOGO_MARGIN = 0.04  # the grounder's box hugs the ink, and a logo is usually boxed with some room
SAME_IOU, OTHER_EXTENT = 0.8, 0.7
SMALL = 0.1  # of the picture


def _large_regions(case: Case, prompt: str) -> list[Box]:
    scene, kept = case.shown.scene, [WHOLE]
    ranked = [*scene.named["product"].best("product")[:PRODUCTS], *scene.named["building"].best("building")[:1]]
    for box, _ in [*ranked, *case.phrases.best(prompt)[:1], *scene.views.best("scenery")[:1]]:
        if all(box.overlap(other) < SAME_IOU for other in kept):
            kept.append(box)
    return kept


def _logos(scene: Scene) -> list[tuple[Box, Box]]:
    """Each as its crop and its box. The grounder's own best often takes in more of a logo, and shares a crop."""
    crops = [box for box, _ in scene.named["logo"].best("logo")[:LOGOS]]
    plain = [box for box, _ in scene.views.best("logo")[:1] if crops and max(map(box.overlap, crops)) < OTHER_EXTENT]
    return [(max(crops, key=box.overlap), box.grown(LOGO_MARGIN)) for box in crops + plain]


def _kind_of(scene: Scene, box: Box, role: str) -> str:
    like, is_brand = scene.views.at(box), role == "organization"
    if role == "place" or (is_brand and like["building"] > max(like["product"], like["logo"])):
        return "landmark"
    return "logo" if is_brand and like["logo"] > like["product"] else "object"


def _propose(case: Case) -> Iterator[Candidate]:
    """They do not depend on the name, so all names share the same few crops."""
    scene, large_regions = case.shown.scene, cache(lambda prompt: _large_regions(case, prompt))
    logos = _logos(scene)
    for number, subject in ((at, one) for at, one in enumerate(case.subjects) if one.has_looks):
        for rank, (crop, box) in enumerate(logos):
            kind = (
                "logo" if subject.role == "organization" or crop.area < SMALL else _kind_of(scene, crop, subject.role)
            )
            yield Candidate(number, box, kind, {"cue_logo": 1.0, "first_logo": rank == 0}, crop)
        for box in large_regions(subject.prompt):
            evidence = {"cue_whole" if box == WHOLE else "cue_object": 1.0}
            yield Candidate(number, box, _kind_of(scene, box, subject.role), evidence, WHOLE)


def _describe(case: Case, candidate: Candidate) -> Evidence:
    subject = case.subjects[candidate.subject]
    evidence: Evidence = {}
    if not subject.is_person:
        for kind, phrase in (("name", phrase_of(subject, case.shown)), ("prompt", subject.prompt)):
            here, best = case.phrases.at(candidate.box)[phrase], case.phrases.highest[phrase]
            evidence |= {f"best_{kind}": best + 4, f"behind_best_{kind}": max(here - best, -4)}
    return evidence


FEATURES = ("cue_logo", "first_logo", "cue_whole", "cue_object")
THINGS = Cue((*FEATURES, "best_name", "behind_best_name", "best_prompt", "behind_best_prompt"), _propose, _describe)
