"""The readers' multi-task loss. All of it is computed in float32."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from .configuration_mner import MnerConfig
from .layers import at_span_ends
from .reader_base import Reading
from .span_heads import UNSCORED

POSITIVE_WEIGHT = 2


class Labels(NamedTuple):
    start: Tensor  # [B,T,N]
    end: Tensor  # [B,T,N]
    match: Tensor  # [B,T,N,W]
    known: Tensor  # [B,T,N]: false on padding, and where the corpus does not say


def summed_bce(logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
    return (F.binary_cross_entropy_with_logits(logits.float(), labels.float(), reduction="none") * mask).sum()


def span_loss(config: MnerConfig, reading: Reading, match_logits: Tensor, labels: Labels) -> Tensor:
    known = labels.known
    positions = known.sum().clamp(min=1)
    boundary = summed_bce(reading.start_logits, labels.start, known) + summed_bce(reading.end_logits, labels.end, known)

    def pairs(starts: Tensor, ends: Tensor) -> Tensor:
        return starts[..., None] & at_span_ends(ends, config.max_span_width)

    candidates, count = pairs(known, known), positions
    if config.span_candidates == "predicted":
        predicted = pairs(reading.start_logits > 0, reading.end_logits > 0)
        candidates = candidates & (predicted | pairs(labels.start, labels.end))
        count = candidates.sum().clamp(min=1)
    match = summed_bce(match_logits, labels.match, candidates)
    return config.boundary_loss_weight * boundary / positions + config.match_loss_weight * match / count


def open_loss(logits: Tensor, labels: Labels) -> Tensor:
    """Each span against each label, and on gold spans a choice among labels, which the narrowest must win.

    `labels.match` is 1 for the span's own label, and less for a broader one.
    """
    known = labels.known[..., None] & at_span_ends(labels.known, logits.shape[-1])
    target = labels.match.float()
    weights = known * (1 + (POSITIVE_WEIGHT - 1) * (target > 0))
    choices = logits.float().masked_fill(~known, UNSCORED).log_softmax(1)
    choice = -(choices * (target == 1) * known).sum()
    return (summed_bce(logits, target, weights) + choice) / labels.known.any(1).sum().clamp(min=1)


def existence_loss(logits: Tensor, labels: Labels, word_mask: Tensor) -> Tensor:
    exists = labels.start.any(-1)
    # A post with words of unknown label may hold an entity that the corpus left out.
    certain = exists | (labels.known == word_mask[:, None]).all(-1)
    return summed_bce(logits, exists, certain) / certain.sum().clamp(min=1)


def region_loss(weights: Tensor, scores: Tensor, mask: Tensor) -> Tensor:
    """Region weights estimation: the MSE of α and the grounder's scores, renormalised to sum to 1."""
    target = F.normalize(scores.float() * mask, p=1, dim=-1)
    return ((weights.float() - target).square() * mask).sum() / mask.sum().clamp(min=1)
