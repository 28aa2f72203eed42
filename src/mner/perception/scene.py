"""The regions of a picture, and how much each looks like a person, a face, a logo or a thing."""

from functools import cached_property

import torch
from torch import Tensor
from torchvision.ops import box_iou, nms

from ..modeling.grounders.grounder_owlvit import Detections
from ..modeling.linker.region_tuner import KINDS, RegionTuner
from ..processing.entities import Box

# A view's score for a region is the mean over its prompts.
VIEWS = {
    "person": ("a person",),
    "face": ("a human face",),
    "logo": ("a logo", "logo", "an emblem"),
    "product": ("a poster or product",),
    "scenery": ("a landscape",),
    "building": ("a building",),
}
PROMPTS = [prompt for prompts in VIEWS.values() for prompt in prompts]
FLOOR = -10.0  # of a log score
POOL, NMS_IOU, SAME_IOU = 40, 0.45, 0.6
MIN_PERSON, MIN_FACE = -2.6, -2.6
VOTERS, VOTE_IOU, VOTE_SHARPNESS = 20, 0.55, 12
PROMINENT_SHARE = 0.25  # of the largest one's area


class Ranking:
    """Regions [P,4] under the log scores [Q,P] of some named rows."""

    def __init__(self, boxes: Tensor, scores: Tensor, names: list[str]) -> None:
        self.boxes, self.scores, self.rows = boxes, scores, {name: row for row, name in enumerate(names)}
        self.highest = dict(zip(names, scores.amax(1).tolist(), strict=True))
        self._at: dict[Box, dict[str, float]] = {}
        self._best: dict[str, list[tuple[Box, float]]] = {}

    def top(self, name: str, count: int) -> list[tuple[Box, float]]:
        scores, pool = self.scores[self.rows[name]].topk(min(count, len(self.boxes)))
        return [(Box(*box), score) for box, score in zip(self.boxes[pool].tolist(), scores.tolist(), strict=True)]

    def best(self, name: str) -> list[tuple[Box, float]]:
        """The distinct regions of a row with their scores, best first."""
        if name not in self._best:
            pool = self.top(name, POOL)
            kept = nms(*map(torch.tensor, zip(*pool, strict=True)), NMS_IOU).tolist()
            self._best[name] = [pool[at] for at in kept if pool[at][0].area > 0]
        return self._best[name]

    def at(self, box: Box) -> dict[str, float]:
        """For each row, the best score of a region that is about this box."""
        if box not in self._at:
            is_near = box_iou(self.boxes.new_tensor([box]), self.boxes) > SAME_IOU
            self._at[box] = dict(zip(self.rows, self.scores.masked_fill(~is_near, FLOOR).amax(1).tolist(), strict=True))
        return self._at[box]

    def votes(self, name: str, box: Box) -> tuple[float, float]:
        """The summed scores of a row's best regions that are about this box, and their share of all those scores.

        The grounder finds a thing many times over, and the extent that most finds agree on beats the best find's.
        """
        scores, pool = self.scores[self.rows[name]].topk(min(VOTERS, len(self.boxes)))
        nearness = (VOTE_SHARPNESS * (box_iou(self.boxes.new_tensor([box]), self.boxes[pool])[0] - VOTE_IOU)).sigmoid()
        votes = (nearness.nan_to_num() @ scores.exp()).item()
        return votes, votes / scores.exp().sum().item()


class Scene:
    """`views` are the grounder's own. `named` holds, for each of `KINDS`, the regions that posts tend to name."""

    def __init__(self, detections: Detections, prompts: Tensor) -> None:
        self.detections = detections
        each = self.rank(prompts, PROMPTS)
        means = [view.mean(0) for view in each.scores.split([len(own) for own in VIEWS.values()])]
        self.views = Ranking(each.boxes, torch.stack(means), list(VIEWS))
        self.named = dict.fromkeys(KINDS, self.views)

    def rank(self, vectors: Tensor, phrases: list[str]) -> Ranking:
        scores = self.detections.logits(vectors)[0].sigmoid().log().clamp(min=FLOOR)
        return Ranking(self.detections.boxes[0].clamp(0, 1).cpu(), scores.cpu(), phrases)

    def tuned_by(self, tuner: RegionTuner | None, features: Tensor) -> "Scene":
        if tuner is not None:
            logits, boxes = tuner(features, self.views.boxes, self.views.scores.T)
            scores = logits.sigmoid().log().clamp(min=FLOOR).cpu()
            self.named = {kind: Ranking(boxes[at].cpu(), scores[at, None], [kind]) for at, kind in enumerate(KINDS)}
        return self

    def _distinct(self, name: str, lowest: float) -> list[Box]:
        kept: list[Box] = []
        for box, score in self.views.best(name):
            if score > lowest and all(max(box.share_inside(other), other.share_inside(box)) < 0.85 for other in kept):
                kept.append(box)
        return kept

    @cached_property
    def people(self) -> list[Box]:
        return self._distinct("person", MIN_PERSON)

    @cached_property
    def faces(self) -> list[Box]:
        """With no one in sight, a logo can pass for a face. A real one is far more like a face than like a logo."""
        at = self.views.at
        return [box for box in self._distinct("face", MIN_FACE) if at(box)["face"] > at(box)["logo"]]

    @cached_property
    def people_shown(self) -> int:
        """How many could be the picture's subject. Those far in the background do not count."""
        sizes = [box.area for box in self.faces or self.people]
        return sum(size >= PROMINENT_SHARE * max(sizes) for size in sizes)
