"""MRC-MNER's text-image interaction (steps 1 and 2 in docs/architecture.md)."""

import torch
from torch import Tensor, nn

from .layers import masked_softmax


class RegionGate(nn.Module):
    """Weighs a type's k regions, gates each into each word, and joins the sum to the word."""

    def __init__(self, size: int, region_size: int, dropout: float) -> None:
        super().__init__()
        self.region_projection = nn.Sequential(nn.Linear(region_size, size), nn.Dropout(dropout))
        self.weigh = nn.Linear(2 * size, 1)  # w_g
        self.gate_text = nn.Linear(size, size)  # W_f, split in halves so that no [N,k,2d] tensor is built
        self.gate_region = nn.Linear(size, size, bias=False)
        self.join = nn.Linear(2 * size, size)  # W_u

    def forward(self, rows: Tensor, features: Tensor | None, mask: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """Rows [B,T,1+N,d] and regions [B,T,k,F] -> fused rows, and the region weights α [B,T,k]."""
        if features is None or mask is None:
            return self.join(torch.cat([rows, torch.zeros_like(rows)], dim=-1)), None
        regions = self.region_projection(features.to(rows.dtype))  # U
        summary = rows[:, :, :1].expand_as(regions)
        weights = masked_softmax(self.weigh(torch.cat([summary, regions], dim=-1))[..., 0].tanh(), mask)
        gates = (self.gate_text(rows)[:, :, :, None] + self.gate_region(regions)[:, :, None]).sigmoid()
        visual = (gates * (weights[..., None] * regions)[:, :, None]).sum(3)  # Ũ
        return self.join(torch.cat([rows, visual], dim=-1)), weights
