"""Heads on the grounder's features for what posts name: which regions, and how far each reaches."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_convert

KINDS = ("person", "logo", "product", "building")
VIEWS = 6  # see `Scene`


class RegionTuner(nn.Module):
    """They stand beside the grounder's own heads, so that what those know of common nouns stays as it is."""

    def __init__(self, region_size: int, size: int) -> None:
        super().__init__()
        self.features = nn.Linear(region_size, size)
        self.layout = nn.Linear(4 + VIEWS, size)
        self.output = nn.Linear(size, 5 * len(KINDS))
        self.from_views = nn.Linear(VIEWS, len(KINDS))

    def forward(self, features: Tensor, boxes: Tensor, views: Tensor, dropout: float = 0.0) -> tuple[Tensor, Tensor]:
        """Regions' features [...,P,F], boxes [...,P,4] and log scores [...,P,V] -> [K,...,P] and [K,...,P,4]"""
        weight = self.output.weight
        centre, size = box_convert(boxes.to(weight.device), "xyxy", "cxcywh").clamp(min=1e-3).split(2, -1)
        layout = torch.cat([4 * centre - 2, size.log() + 2, views.to(weight.device) / 2 + 2.5], -1).to(weight.dtype)
        features = F.dropout(F.layer_norm(features.to(weight), features.shape[-1:]), dropout, dropout > 0)
        raw = self.output(F.gelu(self.features(features) + self.layout(layout))).float()
        raw = raw.unflatten(-1, (len(KINDS), 5)).movedim(-2, 0)
        logits = raw[..., 0] + self.from_views(layout[..., 4:]).float().movedim(-1, 0)
        moved = torch.cat([centre + size * raw[..., 1:3] / 8, size * (raw[..., 3:] / 4).clamp(-2, 2).exp()], -1)
        return logits, box_convert(moved, "cxcywh", "xyxy").clamp(0, 1)
