"""The MRC-MNER reader (Jia et al.). Step numbers are those of docs/architecture.md."""

import torch
from torch import Tensor, nn

from .configuration_mner import MnerConfig
from .layers import TypeLinear, masked_softmax
from .reader_base import Reader, Reading
from .span_heads import BOUNDARY_PRIOR, head_count


class LabelClassifier(nn.Module):
    """A no/yes classifier whose weights are also the label embeddings of label attention."""

    def __init__(self, heads: int, size: int, prior: float) -> None:
        super().__init__()
        self.no = TypeLinear(heads, size, 1)
        self.yes = TypeLinear(heads, size, 1, prior)

    def attend(self, states: Tensor) -> Tensor:
        """Step 3: X + softmax(XW)Wᵀ. A softmax over two labels is the sigmoid of their difference."""
        difference = self.yes.weight - self.no.weight  # [T or 1,1,d]
        yes = (states * difference).sum(-1, keepdim=True).sigmoid()
        return states + self.no.weight + yes * difference

    def forward(self, states: Tensor) -> Tensor:
        """Step 5: the log-odds of yes, [B,T,N,d] -> [B,T,N]."""
        return (self.yes(states) - self.no(states))[..., 0]


class ExistenceHead(nn.Module):
    """Says whether the query has an answer, and trades that with the start and end streams (step 4)."""

    def __init__(self, heads: int, size: int) -> None:
        super().__init__()
        self.classifier = LabelClassifier(heads, size, prior=0.0)
        # A word attends to a single key, whose softmax is 1: it receives V_h, and needs no Q or K.
        self.summary_value = nn.Linear(size, size)
        self.summary_query = nn.Linear(size, size)
        self.keys = nn.ModuleList(nn.Linear(size, size, bias=False) for _ in range(2))
        self.values = nn.ModuleList(nn.Linear(size, size, bias=False) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(3))

    def forward(self, summary: Tensor, starts: Tensor, ends: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Summary [B,T,1,d] and two streams [B,T,N,d] -> existence logits [B,T] and the new streams."""
        summary = self.classifier.attend(summary)
        query = self.summary_query(summary) * summary.shape[-1] ** -0.5
        # K and V are linear, so they are applied to the one query and the one sum, not to 2N rows.
        scores = [query @ key.weight @ rows.mT for key, rows in zip(self.keys, (starts, ends), strict=True)]
        weights = masked_softmax(torch.cat(scores, dim=-1), mask.repeat(1, 2)[:, None, None])
        words = starts.shape[2]
        attended = self.values[0](weights[..., :words] @ starts) + self.values[1](weights[..., words:] @ ends)
        logits = self.classifier(self.norms[2](summary + attended))[..., 0]
        message = self.summary_value(summary)
        return logits, self.norms[0](starts + message), self.norms[1](ends + message)


class MrcMnerReader(Reader):
    def __init__(self, config: MnerConfig) -> None:
        super().__init__(config)
        heads = head_count(config)
        self.start = LabelClassifier(heads, config.reader_size, BOUNDARY_PRIOR)
        self.end = LabelClassifier(heads, config.reader_size, BOUNDARY_PRIOR)
        self.existence = ExistenceHead(heads, config.reader_size) if config.existence_detection else None

    def forward(self, rows: Tensor, word_mask: Tensor, output_attentions: bool = False) -> Reading:
        summary, words = rows[:, :, :1], rows[:, :, 1:]
        starts, ends, exists = self.start.attend(words), self.end.attend(words), None
        if self.existence is not None:
            exists, starts, ends = self.existence(summary, starts, ends, word_mask)
        return Reading(self.start(starts), self.end(ends), starts, ends, exists)
