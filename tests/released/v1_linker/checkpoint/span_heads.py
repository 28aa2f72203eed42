"""Start, end and match heads. A span is [i,w]: it starts at word i and ends at word i+w."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_mner import MnerConfig
from .layers import TypeLinear, ZeroEmbedding

# Few words start an entity and fewer pairs are one; heads that begin near these odds learn sooner.
BOUNDARY_PRIOR = -3.5
MATCH_PRIOR = -5.0
UNSCORED = -1e4


def head_count(config: MnerConfig) -> int:
    return len(config.entity_types) if config.heads == "per-type" else 1


class MatchHead(nn.Module):
    """f[H_i;H_j] for every span up to the width limit, with f's first layer split into a start and an end half."""

    def __init__(self, config: MnerConfig) -> None:
        super().__init__()
        heads, is_mlp = head_count(config), config.match_head == "mlp"
        size = config.match_size if is_mlp else 1
        self.max_width = config.max_span_width
        self.start_half = TypeLinear(heads, config.reader_size, size, 0.0 if is_mlp else MATCH_PRIOR)
        self.end_half = TypeLinear(heads, config.reader_size, size)
        self.width = ZeroEmbedding(self.max_width, size) if config.width_embedding else None
        self.dropout = nn.Dropout(config.match_dropout)
        self.output = TypeLinear(heads, size, 1, MATCH_PRIOR) if is_mlp else None

    def forward(self, start_states: Tensor, end_states: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Two [B,T,N,d] -> logits [B,T,N,W]. Given `wanted` [B,T,N,W], other spans are left `UNSCORED`."""
        starts, ends = self.start_half(start_states), self.end_half(end_states)
        return self._score_all(starts, ends) if wanted is None else self._score_some(starts, ends, wanted)

    def _score_all(self, starts: Tensor, ends: Tensor) -> Tensor:
        ends = F.pad(ends, (0, 0, 0, self.max_width - 1))
        logits = []
        for width in range(self.max_width):
            pairs = starts + ends[:, :, width : width + starts.shape[2]]
            if self.width is not None:
                pairs = pairs + self.width.weight[width].to(pairs.dtype)
            logits.append(pairs if self.output is None else self.output(self.dropout(F.gelu(pairs))))
        return torch.cat(logits, dim=-1)

    def _score_some(self, starts: Tensor, ends: Tensor, wanted: Tensor) -> Tensor:
        post, type_id, first, width = wanted.nonzero(as_tuple=True)
        pairs = starts[post, type_id, first] + ends[post, type_id, first + width]  # [S,m]
        if self.width is not None:
            pairs = pairs + self.width(width)
        if self.output is not None:
            head = type_id % len(self.output.weight)
            pairs = (F.gelu(pairs) * self.output.weight[head, 0]).sum(-1, keepdim=True) + self.output.bias[head]
        logits = torch.full_like(wanted, UNSCORED, dtype=pairs.dtype)
        return logits.index_put((post, type_id, first, width), pairs[:, 0])
