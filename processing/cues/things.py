"""The regions that might be a logo, a landmark or a product. `looks` then tells which one."""

from collections.abc import Iterator

from .evidence import WHOLE, Candidate, Corners, Subject, grown, overlap
from .scene import Scene

LOGOS, PRODUCTS = 4, 2
LOGO_MARGIN = 0.04  # the grounder's box hugs the ink, and a logo is usually boxed with some room
SAME_IOU = 0.8


def _large_regions(scene: Scene, prompt: str) -> list[Corners]:
    ranked = [*scene.view("product")[:PRODUCTS], *scene.view("scenery")[:1], *scene.view("building")[:1]]
    kept = [WHOLE]
    for box, _ in [*scene.best(scene.rows[prompt])[:1], *ranked]:
        if all(overlap(box, other) < SAME_IOU for other in kept):
            kept.append(box)
    return kept


def thing_candidates(scene: Scene, number: int, subject: Subject) -> Iterator[Candidate]:
    """They do not depend on the name, so all names share the same few crops."""
    logos = [box for box, _ in scene.view("logo")[:LOGOS]]
    for rank, box in enumerate(logos):
        evidence = {"cue_logo": 1.0, "first_logo": float(rank == 0)}
        yield Candidate(number, grown(box, LOGO_MARGIN), "logo", evidence, crop=box)
    for box in _large_regions(scene, subject.prompt):
        is_building = (
            subject.role == "organization" and scene.evidence["best_building"] > scene.evidence["best_product"]
        )
        cue = "landmark" if subject.role == "place" or is_building else "object"
        yield Candidate(number, box, cue, {"cue_whole" if box == WHOLE else "cue_object": 1.0}, crop=WHOLE)
