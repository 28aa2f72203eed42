"""The Multi-NER reader (Wang et al.). With no attention and shared heads it is BERT-MRC (Li et al.)."""

from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_mner import MnerConfig
from .layers import TypeLinear, masked_softmax
from .reader_base import Reader, Reading
from .span_heads import BOUNDARY_PRIOR, head_count


class CrossTypeAttention(nn.Module):
    """One head of self-attention over the words of all types at once.

    `raw` is the form in the authors' code, (QKᵀ)V with no softmax, residual or norm, here with padding zeroed.
    """

    def __init__(self, size: int, raw: bool) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(size, 3 * size, bias=False)
        self.norm = None if raw else nn.LayerNorm(size)

    def _project(self, words: Tensor, word_mask: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        query, key, value = self.query_key_value(words.flatten(1, 2)).chunk(3, dim=-1)  # each [B,T·N,d]
        return query, key, value, word_mask.repeat(1, words.shape[1])

    def forward(self, words: Tensor, word_mask: Tensor) -> Tensor:
        """[B,T,N,d] -> [B,T,N,d]"""
        query, key, value, mask = self._project(words, word_mask)
        if self.norm is None:
            return (query @ ((key * mask[..., None]).mT @ value)).view_as(words)
        attended = F.scaled_dot_product_attention(query[:, None], key[:, None], value[:, None], mask[:, None, None])
        return self.norm(words + attended.reshape(words.shape))

    def type_map(self, words: Tensor, word_mask: Tensor) -> Tensor:
        """[B,T,T]: the share of its attention that a word of the row's type gives to the column's type."""
        query, key, _, mask = self._project(words, word_mask)
        scores = query @ key.mT
        if self.norm is None:
            weights = F.normalize(scores.abs() * mask[:, None], p=1, dim=-1)
        else:
            weights = masked_softmax(scores * words.shape[-1] ** -0.5, mask[:, None])
        posts, types, length, _ = words.shape
        totals = (weights * mask[..., None]).view(posts, types, length, types, length).sum((2, 4))
        return totals / word_mask.sum(1)[:, None, None]


class MultiNerReader(Reader):
    def __init__(self, config: MnerConfig) -> None:
        super().__init__(config)
        form = config.cross_type_attention
        self.attention = None if form == "none" else CrossTypeAttention(config.reader_size, raw=form == "raw")
        self.start = TypeLinear(head_count(config), config.reader_size, 1, BOUNDARY_PRIOR)
        self.end = TypeLinear(head_count(config), config.reader_size, 1, BOUNDARY_PRIOR)

    def forward(self, rows: Tensor, word_mask: Tensor, output_attentions: bool = False) -> Reading:
        words, type_map = rows[:, :, 1:], None
        if self.attention is not None:
            type_map = self.attention.type_map(words, word_mask) if output_attentions else None
            words = self.attention(words, word_mask)
        return Reading(self.start(words)[..., 0], self.end(words)[..., 0], words, words, type_attention=type_map)
