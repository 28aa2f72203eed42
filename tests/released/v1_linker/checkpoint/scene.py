"""What the grounder sees in a picture, whoever is named: people, faces, logos and things."""

from collections.abc import Sequence
from functools import cached_property
from math import hypot, log

import torch
from torch import Tensor
from torchvision.ops import box_iou, nms

from .evidence import Corners, area, share_inside

# A view's score for a region is the mean over its prompts.
VIEWS = {
    "person": ("a person",),
    "face": ("a human face",),
    "logo": ("a logo", "logo", "an emblem"),
    "product": ("a poster or product",),
    "scenery": ("a landscape",),
    "building": ("a building",),
}
VIEW_ROWS = {name: row for row, name in enumerate(VIEWS)}
PROMPTS = [prompt for prompts in VIEWS.values() for prompt in prompts]
FLOOR = -10.0  # of a log score
POOL, NMS_IOU, SAME_IOU = 40, 0.45, 0.6
MIN_PERSON, MIN_FACE = -2.6, -2.6
PROMINENT_SHARE = 0.25  # of the largest one's area


class Scene:
    """From the grounder's boxes [P,4], and its scores [Q,P] for `PROMPTS` and then for `phrases`."""

    def __init__(self, boxes: Tensor, scores: Tensor, phrases: Sequence[str]) -> None:
        self.boxes, logs = boxes.clamp(0, 1), scores.log().clamp(min=FLOOR)
        views = logs[: len(PROMPTS)].split([len(prompts) for prompts in VIEWS.values()])
        self.scores = torch.cat([torch.stack([view.mean(0) for view in views]), logs[len(PROMPTS) :]])
        self.rows = {phrase: len(VIEWS) + at for at, phrase in enumerate(phrases)}
        self.best_scores: list[float] = self.scores.amax(1).tolist()
        self._at_box: dict[Corners, list[float]] = {}
        self._evidence_at: dict[Corners, dict[str, float]] = {}
        self._best: dict[int, list[tuple[Corners, float]]] = {}

    def best(self, row: int) -> list[tuple[Corners, float]]:
        """The distinct regions of a view or a phrase with their log scores, best first."""
        if row not in self._best:
            scores, pool = self.scores[row].topk(min(POOL, len(self.boxes)))
            kept = nms(self.boxes[pool], scores, NMS_IOU)
            regions = zip(self.boxes[pool[kept]].tolist(), scores[kept].tolist(), strict=True)
            self._best[row] = [(tuple(box), score) for box, score in regions if area(box) > 0]
        return self._best[row]

    def view(self, name: str) -> list[tuple[Corners, float]]:
        return self.best(VIEW_ROWS[name])

    def scores_at(self, box: Corners) -> list[float]:
        """For each row, the best score of a region that is about this box."""
        if box not in self._at_box:
            is_near = box_iou(self.boxes.new_tensor([box]), self.boxes) > SAME_IOU
            self._at_box[box] = self.scores.masked_fill(~is_near, FLOOR).amax(1).tolist()
        return self._at_box[box]

    def _distinct(self, name: str, lowest: float) -> list[Corners]:
        kept: list[Corners] = []
        for box, score in self.view(name):
            if score > lowest and all(max(share_inside(box, other), share_inside(other, box)) < 0.85 for other in kept):
                kept.append(box)
        return kept

    @cached_property
    def people(self) -> list[Corners]:
        return self._distinct("person", MIN_PERSON)

    @cached_property
    def faces(self) -> list[Corners]:
        """With no one in sight, a logo can pass for a face. A real one is far more like a face than like a logo."""
        face, logo = VIEW_ROWS["face"], VIEW_ROWS["logo"]
        return [
            box for box in self._distinct("face", MIN_FACE) if self.scores_at(box)[face] > self.scores_at(box)[logo]
        ]

    @cached_property
    def people_shown(self) -> int:
        """How many could be the picture's subject. Those far in the background do not count."""
        sizes = list(map(area, self.faces or self.people))
        return sum(size >= PROMINENT_SHARE * max(sizes) for size in sizes)

    @cached_property
    def evidence(self) -> dict[str, float]:
        return {f"best_{name}": self.best_scores[at] for at, name in enumerate(VIEWS)} | {
            "people": log(1 + len(self.people)),
            "people_shown": log(1 + self.people_shown),
            "one_shown": float(self.people_shown == 1),
            "largest_face": max(map(area, self.faces), default=0) ** 0.5,
        }

    def evidence_at(self, box: Corners) -> dict[str, float]:
        if box not in self._evidence_at:
            self._evidence_at[box] = self._measure(box)
        return self._evidence_at[box]

    def _measure(self, box: Corners) -> dict[str, float]:
        scores, width, height = self.scores_at(box), box[2] - box[0], box[3] - box[1]
        return (
            self.evidence
            | {f"here_{name}": scores[at] for at, name in enumerate(VIEWS)}
            | {f"behind_best_{name}": max(scores[at] - self.best_scores[at], -4) for at, name in enumerate(VIEWS)}
            | {
                "size": area(box) ** 0.5,
                "log_area": log(max(area(box), 1e-5)),
                "log_aspect": log(max(width, 1e-3) / max(height, 1e-3)),
                "off_centre": hypot(box[0] + box[2] - 1, box[1] + box[3] - 1),
            }
        )
