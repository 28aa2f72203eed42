"""The regions that might be a logo, a landmark or a product. `looks` then tells which one."""

from collections.abc import Iterator

from .evidence import WHOLE, Candidate, Corners, Subject, area, grown, overlap, share_inside
from .scene import VIEW_ROWS, Scene

LOGOS, PRODUCTS = 4, 2
LOGO_MARGIN = 0.04  # the grounder's box hugs the ink, and a logo is usually boxed with some room
SAME_IOU = 0.8
SMALL = 0.1  # of the picture
EMBLEM_POOL, MIN_EMBLEM, EMBLEM_RANGE = 25, -4.0, 2.0  # regions; a log score; its distance from the best


def _large_regions(scene: Scene, prompt: str) -> list[Corners]:
    ranked = [*scene.view("product")[:PRODUCTS], *scene.view("scenery")[:1], *scene.view("building")[:1]]
    kept = [WHOLE]
    for box, _ in [*scene.best(scene.rows[prompt])[:1], *ranked]:
        if all(overlap(box, other) < SAME_IOU for other in kept):
            kept.append(box)
    return kept


def logo_around(scene: Scene, writing: Corners) -> Corners | None:
    """A brand's name is often the lower part of its logo, and the box belongs on the whole."""
    scores, pool = scene.scores[VIEW_ROWS["logo"]].topk(min(EMBLEM_POOL, len(scene.boxes)))
    lowest = max(MIN_EMBLEM, float(scores[0]) - EMBLEM_RANGE)
    for box in map(tuple, scene.boxes[pool[scores > lowest]].tolist()):
        if share_inside(writing, box) > 0.6 and 1.6 * area(writing) < area(box) < 14 * area(writing):
            return grown(box, LOGO_MARGIN)
    return None


def _cue_of(scene: Scene, box: Corners, role: str) -> str:
    likeness = {name: scene.scores_at(box)[row] for name, row in VIEW_ROWS.items()}
    if role == "place" or (
        role == "organization" and likeness["building"] > max(likeness["product"], likeness["logo"])
    ):
        return "landmark"
    return "logo" if role == "organization" and likeness["logo"] > likeness["product"] else "object"


def thing_candidates(scene: Scene, number: int, subject: Subject) -> Iterator[Candidate]:
    """They do not depend on the name, so all names share the same few crops."""
    logos = [box for box, _ in scene.view("logo")[:LOGOS]]
    for rank, box in enumerate(logos):
        evidence = {"cue_logo": 1.0, "first_logo": float(rank == 0)}
        cue = "logo" if subject.role == "organization" or area(box) < SMALL else _cue_of(scene, box, subject.role)
        yield Candidate(number, grown(box, LOGO_MARGIN), cue, evidence, crop=box)
    for box in _large_regions(scene, subject.prompt):
        evidence = {"cue_whole" if box == WHOLE else "cue_object": 1.0}
        yield Candidate(number, box, _cue_of(scene, box, subject.role), evidence, crop=WHOLE)
