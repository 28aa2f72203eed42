"""Scores that look at boxes, in percent. A box is right when its IoU with any gold box is above 0.5."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torchvision.ops import box_iou

from .metrics import Entities, prf

MIN_IOU = 0.5
Boxes = Sequence[Sequence[float]]


def hits(box: Mapping[str, float] | None, gold: Boxes) -> bool:
    """Where nothing is visible, only giving no box is right."""
    if box is None or not gold:
        return box is None and not gold
    corners = [box[key] for key in ("xmin", "ymin", "xmax", "ymax")]
    return bool(box_iou(torch.tensor([corners]).float(), torch.tensor(gold).float()).max() > MIN_IOU)


def grounded_scores(predictions: Sequence[Entities], references: Sequence[Entities]) -> dict[str, dict[str, float]]:
    """GMNER needs span, type and box; MNER ignores the box; EEG ignores the type."""
    correct = dict.fromkeys(("gmner", "mner", "eeg"), 0)
    for guesses, truths in zip(predictions, references, strict=True):
        matched: dict[str, set[int]] = {name: set() for name in correct}
        for guess in guesses:
            same_span = [at for at, t in enumerate(truths) if (t["start"], t["end"]) == (guess["start"], guess["end"])]
            typed = {at for at in same_span if truths[at]["type"] == guess["type"]}
            boxed = {at for at in same_span if hits(guess["box"], truths[at]["boxes"])}
            for name, fitting in (("gmner", typed & boxed), ("mner", typed), ("eeg", boxed)):
                matched[name].update(sorted(fitting - matched[name])[:1])
        correct = {name: count + len(matched[name]) for name, count in correct.items()}
    totals = sum(map(len, predictions)), sum(map(len, references))
    return {name: prf(count, *totals) for name, count in correct.items()}


def without_boxes_below(predictions: Sequence[Entities], threshold: float) -> list[Entities]:
    return [
        [entity if (entity["box_score"] or 0) >= threshold else {**entity, "box": None} for entity in entities]
        for entities in predictions
    ]


def best_box_threshold(predictions: Sequence[Entities], references: Sequence[Entities]) -> tuple[float, float]:
    """The threshold with the best GMNER F1, and that F1, from predictions made at a threshold of 0."""
    steps = [round(0.001 * 1.25**step, 4) for step in range(31)]
    scores = {
        step: grounded_scores(without_boxes_below(predictions, step), references)["gmner"]["f1"] for step in steps
    }
    best = max(scores, key=lambda step: (scores[step], step))
    return best, scores[best]


def grounding_scores(ranked: Sequence[Sequence[Mapping[str, Any]]], gold: Sequence[Boxes], k: int) -> dict[str, float]:
    """From each phrase's regions, best first."""
    right = [
        [hits(region["box"], boxes) for region in regions[:k]] for regions, boxes in zip(ranked, gold, strict=True)
    ]
    return {
        "accuracy": 100 * sum(any(row[:1]) for row in right) / len(right),
        f"recall_at_{k}": 100 * sum(map(any, right)) / len(right),
        "phrases": len(right),
    }


def fixed_box_baselines(gold: Sequence[Boxes]) -> dict[str, float]:
    """The accuracy of always giving the whole image, or the one box that does best on these very phrases.

    `gold` is in fractions of each image. The best box is sought on a grid of twentieths.
    """
    edges = torch.combinations(torch.linspace(0, 1, 21))
    across, down = edges.repeat_interleave(len(edges), 0), edges.repeat(len(edges), 1)
    grid = torch.stack([across[:, 0], down[:, 0], across[:, 1], down[:, 1]], 1)
    counts = torch.zeros(len(grid))
    for boxes in gold:
        counts += box_iou(grid, torch.tensor(boxes)).amax(1) > MIN_IOU
    whole = counts[(grid == torch.tensor([0, 0, 1, 1])).all(1)]
    return {"whole_image": 100 * float(whole) / len(gold), "best_fixed_box": 100 * float(counts.max()) / len(gold)}
