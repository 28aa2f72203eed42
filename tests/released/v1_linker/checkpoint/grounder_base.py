"""What the two grounders share. I images, Q phrases, P candidate boxes, k regions.

Boxes are (xmin, ymin, xmax, ymax) as fractions of the square that the grounder sees.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import nms
from transformers.utils import ModelOutput

from .base_classes import PortableModel

NMS_POOL = 200


class Regions(NamedTuple):
    """Each phrase's best regions, best first."""

    boxes: Tensor  # [Q,k,4]
    scores: Tensor  # [Q,k]
    candidates: Tensor  # [Q,k], among the P candidates
    mask: Tensor  # [Q,k], false where fewer than k were found
    features: Tensor | None = None  # [Q,k,F]


@dataclass
class GrounderOutput(ModelOutput):
    loss: Tensor | None = None
    boxes: Tensor | None = None  # [Q,P,4]
    scores: Tensor | None = None  # [Q,P] in 0..1


def top_regions(boxes: Tensor, scores: Tensor, k: int, nms_iou: float) -> Regions:
    """The k best of each phrase's candidates, after non-maximum suppression."""
    boxes, rows = boxes.float().clamp(0, 1), []
    for phrase_boxes, phrase_scores in zip(boxes, scores.float(), strict=True):
        best, pool = phrase_scores.topk(min(max(NMS_POOL, k), len(phrase_scores)))
        kept = pool[nms(phrase_boxes[pool], best, nms_iou)[:k]]
        rows.append(F.pad(kept, (0, k - len(kept)), value=-1))
    index = torch.stack(rows)
    mask, index = index >= 0, index.clamp(min=0)
    return Regions(boxes.take_along_dim(index[..., None], 1), scores.float().gather(1, index) * mask, index, mask)


def region_inputs(regions: Sequence[Regions | None]) -> dict[str, Tensor]:
    """The model's region arguments for a batch; rows with no image are masked."""
    sample = next((found for found in regions if found is not None), None)
    if sample is None:
        return {}

    def stack(name: str) -> Tensor:
        blank = torch.zeros_like(getattr(sample, name))
        return torch.stack([blank if found is None else getattr(found, name) for found in regions])

    return {f"region_{name}": stack(name) for name in ("features", "scores", "mask")}


class Grounder(PortableModel):
    """Finds where phrases are in images. The image pass does not depend on the phrases, so one serves them all."""

    base_model_prefix = "grounder"
    main_input_name = "pixel_values"
    accepts_loss_kwargs = False

    @property
    def region_size(self) -> int:
        """F, the length of a region's feature vector."""
        raise NotImplementedError

    def encode_images(self, pixel_values: Tensor) -> list[Tensor]:
        """[I,3,S,S] -> feature maps, each [I,...]."""
        raise NotImplementedError

    def encode_phrases(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """[Q,L] -> [Q,e], by a text encoder that is never trained."""
        raise NotImplementedError

    def locate(
        self,
        maps: list[Tensor],
        phrases: Tensor,
        image_index: Tensor,
        gold_boxes: Tensor | None = None,
        gold_mask: Tensor | None = None,
    ) -> GrounderOutput:
        """Candidates for each phrase in the image `image_index` [Q] names; a loss given gold boxes [Q,G,4]."""
        raise NotImplementedError

    def region_features(self, pixel_values: Tensor, maps: list[Tensor], regions: Regions) -> Tensor:
        """[Q,k,F] for the regions of a single image."""
        raise NotImplementedError

    def regions(self, pixel_values: Tensor, maps: list[Tensor], prompts: Tensor, k: int) -> Regions:
        """In a single image, the regions of each type's prompt, with the features that a reader fuses."""
        output = self.locate(maps, prompts, prompts.new_zeros(len(prompts), dtype=torch.long))
        found = top_regions(output["boxes"], output["scores"], k, self.config.nms_iou)
        return found._replace(features=self.region_features(pixel_values, maps, found).float())

    def forward(
        self,
        image_index: Tensor,
        pixel_values: Tensor | None = None,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        maps: list[Tensor] | None = None,
        phrases: Tensor | None = None,
        gold_boxes: Tensor | None = None,
        gold_mask: Tensor | None = None,
    ) -> GrounderOutput:
        """Takes pixels or their cached `maps`, and phrase tokens or their cached `phrases`."""
        if maps is None:
            if pixel_values is None:
                raise ValueError("a grounder needs pixel_values or maps")
            maps = self.encode_images(pixel_values)
        if phrases is None:
            if input_ids is None or attention_mask is None:
                raise ValueError("a grounder needs input_ids with attention_mask, or phrases")
            phrases = self.encode_phrases(input_ids, attention_mask)
        return self.locate(maps, phrases, image_index, gold_boxes, gold_mask)
