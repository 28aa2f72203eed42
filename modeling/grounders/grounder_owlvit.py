"""OWL-ViT (Minderer et al.) as a grounder: every patch gives one box and one region feature."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_convert, box_iou, generalized_box_iou_loss
from transformers import OwlViTForObjectDetection

from .grounder_base import Grounder, GrounderOutput, Regions
from .grounder_configs import OwlViTGrounderConfig

PATCHES_PER_BOX = 3


class Detections(NamedTuple):
    """All that the heads make of I images before they meet a phrase."""

    boxes: Tensor  # [I,P,4]
    keys: Tensor  # [I,P,e]
    shifts: Tensor  # [I,P,1]

    def logits(self, phrases: Tensor) -> Tensor:
        """[Q,e] -> [I,Q,P]"""
        return (self.keys @ F.normalize(phrases.to(self.keys), dim=-1).T + self.shifts).mT.float()


def head_loss(boxes: Tensor, logits: Tensor, gold: Tensor, gold_mask: Tensor) -> Tensor:
    """Rank the patches that fit a gold box first, and pull the nearest patches' boxes onto it."""
    ious = box_iou(gold, boxes.detach()) * gold_mask[..., None]  # [Q,G,P]
    fit = ious.amax(1)
    target = F.normalize(fit.pow(4) * (fit >= fit.amax(1, keepdim=True).clamp(max=0.5)), p=1, dim=1, eps=1e-30)
    log_probabilities = logits.log_softmax(1)
    ranking = -(log_probabilities + (target / target.amax(1, keepdim=True).clamp(min=1e-30) + 1e-12).log()).logsumexp(1)

    affinity = ious + 0.5 * log_probabilities.detach().exp()[:, None] * (ious > 0.2)
    nearest = affinity.topk(min(PATCHES_PER_BOX, boxes.shape[1]), dim=2).indices  # [Q,G,3]
    chosen = boxes[:, None].take_along_dim(nearest[..., None], 2)
    wanted = gold[:, :, None].expand_as(chosen)
    errors = generalized_box_iou_loss(chosen, wanted) + 2 * (chosen - wanted).abs().sum(-1)
    regression = (errors.mean(2) * gold_mask).sum(1) / gold_mask.sum(1)
    return (ranking + 2 * regression).mean()


class OwlViTGrounder(Grounder):
    config_class = OwlViTGrounderConfig
    HEADS = ("detector.class_head.", "detector.box_head.")  # all that training changes

    def __init__(self, config: OwlViTGrounderConfig, detector: OwlViTForObjectDetection | None = None) -> None:
        """`detector` is a pretrained OWL-ViT to build on; without it the weights are random."""
        super().__init__(config)
        self.detector = detector or OwlViTForObjectDetection(config.detector_config)
        self.post_init()

    @property
    def region_size(self) -> int:
        return self.detector.config.vision_config.hidden_size

    def encode_images(self, pixel_values: Tensor) -> list[Tensor]:
        return [self.detector.image_embedder(pixel_values, interpolate_pos_encoding=True)[0]]  # [I,H,W,F]

    def encode_phrases(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        clip = self.detector.owlvit
        return clip.text_projection(clip.text_model(input_ids=input_ids, attention_mask=attention_mask).pooler_output)

    def detect(self, maps: list[Tensor]) -> Detections:
        patches, head = maps[0].flatten(1, 2), self.detector.class_head  # [I,P,F]
        bias = self.detector.compute_box_bias(*maps[0].shape[1:3]).to(patches.device)
        boxes = box_convert((self.detector.box_head(patches).float() + bias).sigmoid(), "cxcywh", "xyxy")
        scale = F.elu(head.logit_scale(patches)) + 1
        return Detections(boxes, F.normalize(head.dense0(patches), dim=-1) * scale, head.logit_shift(patches) * scale)

    def locate(
        self,
        maps: list[Tensor],
        phrases: Tensor,
        image_index: Tensor,
        gold_boxes: Tensor | None = None,
        gold_mask: Tensor | None = None,
    ) -> GrounderOutput:
        found, own = self.detect(maps), torch.arange(len(phrases), device=phrases.device)
        boxes, logits = found.boxes[image_index], found.logits(phrases)[image_index, own]
        loss = None if gold_boxes is None or gold_mask is None else head_loss(boxes, logits, gold_boxes, gold_mask)
        return GrounderOutput(loss=loss, boxes=boxes, scores=logits.sigmoid())

    def region_features(self, pixel_values: Tensor, maps: list[Tensor], regions: Regions) -> Tensor:
        return maps[0][0].flatten(0, 1)[regions.candidates]
