"""A reader for any label: it scores a span against a label's vector by dot products, as Binder and GLiNER do.

No step mixes labels, so one label's scores do not depend on the others.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_mner import MnerConfig
from .layers import TypeLinear, ZeroEmbedding, at_span_ends
from .span_heads import MATCH_PRIOR

LIKENESS_GAIN = 16  # from the cosine of a word and a label to a logit


class OpenReader(nn.Module):
    def __init__(self, config: MnerConfig, hidden_size: int) -> None:
        super().__init__()
        size, self.max_width = config.reader_size, config.max_span_width
        self.words = nn.Linear(hidden_size, 4 * size)
        self.labels = nn.Linear(hidden_size, 2 * size)
        self.width = ZeroEmbedding(self.max_width, size)
        self.is_span = TypeLinear(1, size, 1, MATCH_PRIOR)

    def forward(self, words: Tensor, labels: Tensor) -> Tensor:
        """Word states [B,N,hidden] and label vectors [T,hidden] -> logits [B,T,N,W]."""
        first, last, starts, ends = self.words(words).chunk(4, dim=-1)  # each [B,N,d]
        of_edges, of_spans = (self.labels(labels) * first.shape[-1] ** -0.5).chunk(2, dim=-1)  # each [T,d]
        edges = (first @ of_edges.T).mT[..., None] + at_span_ends((last @ of_edges.T).mT, self.max_width)

        # The encoder's own likeness of word and label, averaged over the span, carries over to unseen labels.
        likeness = LIKENESS_GAIN * (F.normalize(words, dim=-1) @ F.normalize(labels, dim=-1).T).mT  # [B,T,N]
        widths = torch.arange(1, self.max_width + 1, device=words.device)
        inside = at_span_ends(likeness.float(), self.max_width).cumsum(-1) / widths

        ends = F.pad(ends, (0, 0, 0, self.max_width - 1))
        at_ends = torch.stack([ends[:, width : width + words.shape[1]] for width in range(self.max_width)], dim=2)
        spans = F.gelu(starts[:, :, None] + at_ends + self.width.weight.to(ends.dtype))  # [B,N,W,d]
        return inside + edges + (spans @ of_spans.T + self.is_span(spans)).permute(0, 3, 1, 2)
