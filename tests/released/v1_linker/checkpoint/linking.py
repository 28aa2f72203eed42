"""Ranks and shares out the grounder's regions, for a checkpoint without a linker."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_iou

from .grounder_base import Regions

SAME_REGION_IOU = 0.5


class Link(NamedTuple):
    box: Tensor  # [4], in the grounder's square
    score: float


def rank_proposals(type_regions: Regions, name_regions: Regions, type_scores: Tensor, name_scores: Tensor) -> Regions:
    """For E entities, the regions that the type's prompt or the name proposes, scored by both together.

    `type_scores` and `name_scores` are [E,P], over all the grounder's candidates.
    """
    boxes, _, index, mask = (torch.cat(pair, 1) for pair in zip(type_regions[:4], name_regions[:4], strict=True))
    return Regions(boxes, (type_scores.gather(1, index) * name_scores.gather(1, index)).sqrt() * mask, index, mask)


def same_thing(name: str, other: str) -> bool:
    """A name repeated, in full or in part, as in "Grace Hopper" and "Hopper"."""
    words, others = set(name.casefold().split()), set(other.casefold().split())
    return words <= others or others <= words


def link_boxes(
    names: Sequence[str], type_ids: Sequence[object], proposals: Regions, threshold: float
) -> list[Link | None]:
    """Best pairs first. Two different things of one type never share a region."""
    links: list[Link | None] = [None] * len(names)
    taken: list[tuple[int, Tensor]] = []
    scores, order = proposals.scores.flatten().sort(descending=True, stable=True)
    for score, at in zip(scores.tolist(), order.tolist(), strict=True):
        if score < threshold or score == 0:
            break
        entity, region = divmod(at, proposals.scores.shape[1])
        if links[entity] is not None:
            continue
        box = proposals.boxes[entity, region]
        rivals = [
            theirs
            for other, theirs in taken
            if type_ids[other] == type_ids[entity] and not same_thing(names[entity], names[other])
        ]
        if not rivals or box_iou(box[None], torch.stack(rivals)).max() <= SAME_REGION_IOU:
            links[entity] = Link(box, score)
            taken.append((entity, box))
    return links
