"""Fits a linker's `RegionTuner` on the labelled boxes of people, logos, products and landmarks."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import box_iou

from ...modeling.grounders.grounder_owlvit import head_loss
from ...modeling.linker.linker_config import LinkerConfig
from ...modeling.linker.region_tuner import KINDS, RegionTuner
from ...perception.scene import VIEWS
from .lessons import Lesson

KIND_OF_CUE = {"person": "person", "logo": "logo", "object": "product", "landmark": "building"}
EPOCHS, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 6, 16, 2e-3, 0.5
LIKELY_REGIONS, REGIONS = 64, 112  # of a picture: the likeliest, those on a labelled box, and others at random
CALIBRATION_WEIGHT = 0.1


class BoxedRegions(NamedTuple):
    features: Tensor  # [R,F]
    boxes: Tensor  # [R,4]
    views: Tensor  # [R,V]
    gold: Tensor  # [G,4]
    kinds: Tensor  # [G], each a place in KINDS, or -1


def regions_of(lesson: Lesson) -> BoxedRegions:
    labelled = [
        (box, KINDS.index(KIND_OF_CUE[one.cue]))
        for one in lesson.questions
        if one.cue in KIND_OF_CUE
        for box in one.boxes
    ]
    gold, kinds = map(torch.tensor, zip(*labelled, ((0.0, 0.0, 1.0, 1.0), -1), strict=True))
    views = lesson.shown.scene.views
    ranks = views.scores.argsort(1, descending=True).argsort(1).amin(0).argsort().argsort()
    priority = torch.rand(len(ranks)) + (ranks < LIKELY_REGIONS) + 2 * (box_iou(gold, views.boxes).amax(0) > 0.4)
    kept = priority.topk(min(REGIONS, len(ranks))).indices
    features = lesson.shown.maps[0].flatten(0, 2).cpu()[kept].half()
    return BoxedRegions(features, views.boxes[kept], views.scores.T[kept], gold, kinds)


def _loss(tuner: RegionTuner, batch: Sequence[BoxedRegions]) -> Tensor:
    """The grounder's own loss where a picture has a kind, and everywhere a cross-entropy on fitting a labelled box."""
    features, boxes, views, gold, kinds = (pad_sequence(list(part), True, -1) for part in zip(*batch, strict=True))
    logits, tuned = tuner(features, boxes, views)
    loss = torch.zeros(())
    for kind in range(len(KINDS)):
        is_own = kinds == kind
        fits = (box_iou(gold, tuned[kind].detach()) * is_own[..., None]).nan_to_num().amax(1)
        target = ((fits - 0.4) / 0.3).clamp(0, 1)
        loss = loss + CALIBRATION_WEIGHT * F.binary_cross_entropy_with_logits(logits[kind], target, reduction="sum")
        if (has := is_own.any(1)).any():
            loss = loss + head_loss(tuned[kind][has], logits[kind][has], gold[has], is_own[has]) * has.sum()
    return loss / len(batch)


@torch.enable_grad()
def fit_tuner(pictures: Sequence[BoxedRegions], config: LinkerConfig) -> RegionTuner:
    """It starts out ranking as the grounder does, with the grounder's boxes."""
    tuner = RegionTuner(config.region_size, config.tuner_size)
    tuner.output.weight.data.zero_(), tuner.output.bias.data.zero_(), tuner.from_views.bias.data.fill_(-6)
    tuner.from_views.weight.data = 2 * torch.eye(len(VIEWS))[[list(VIEWS).index(kind) for kind in KINDS]]
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(pictures)).split(BATCH_SIZE)]
    optimizer = torch.optim.AdamW(tuner.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        optimizer.zero_grad()
        _loss(tuner, [pictures[at] for at in batch.tolist()]).backward()
        torch.nn.utils.clip_grad_norm_(tuner.parameters(), 5)
        optimizer.step()
        schedule.step()
    return tuner
