"""The examples cue: how much a region looks like a user's own images of a logo or a product."""

from collections.abc import Iterable

import torch
from torch import Tensor

from ...modeling.linker.example_matcher import ExampleMatcher
from ...perception.perceiver import Shown
from ...processing.entities import WHOLE, Box
from ..candidates import Candidate, Case
from .cue_things import LOGO_MARGIN

LOGOS, PRODUCTS = 5, 1
MAX_FACE_SHARE = 0.02  # of a region. Faces are painted over, and one with more of them is not compared at all


def example_regions(shown: Shown) -> dict[Box, tuple[Box, str]]:
    """For each crop, its box and its `box_cue`."""
    scene = shown.scene
    things = [WHOLE, *(box for box, _ in scene.named["product"].best("product")[:PRODUCTS])]
    regions = {box: (box, "object") for box in things}
    regions |= {box: (box.grown(LOGO_MARGIN), "logo") for box, _ in scene.named["logo"].best("logo")[:LOGOS]}
    return {
        crop: own
        for crop, own in regions.items()
        if sum(face.shared_area(crop) for face in scene.faces) <= MAX_FACE_SHARE * crop.area
    }


def as_logos(shown: Shown, crops: Iterable[Box]) -> Tensor:
    """[K,2]: the log scores of the tuner and of the grounder."""
    rankings = shown.scene.named["logo"], shown.scene.views
    return torch.tensor([[ranking.at(crop)["logo"] for ranking in rankings] for crop in crops])


def match_examples(matcher: ExampleMatcher, case: Case) -> dict[int, float]:
    """Adds candidates that come scored, and says how likely each subject with examples is to be shown."""
    if not (regions := example_regions(shown := case.shown)):
        return {}
    crops, logos, found = torch.stack([shown.crops[crop] for crop in regions]), as_logos(shown, regions), {}
    for number, subject in enumerate(case.subjects):
        if subject.examples is not None and not subject.is_person:
            found[number], scores = matcher(matcher.evidence(crops, subject.examples, logos))
            pairs = zip(regions.values(), scores.tolist(), strict=True)
            case.candidates += [Candidate(number, box, cue, {}, score=score) for (box, cue), score in pairs]
    return found
