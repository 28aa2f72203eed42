"""Fits an `EvidenceScorer` on weighted examples, so that its scores are probabilities."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...modeling.linker.modeling_linker import EvidenceScorer, Linker

STEPS, BATCH_SIZE, LEARNING_RATE, DROPOUT = 2500, 384, 0.01, 0.1
POSITIVE_SHARE = 0.25  # of a batch; the loss is weighted back, so scores stay calibrated


def _new_scorer(linker: Linker, table: Tensor) -> EvidenceScorer:
    scorer = EvidenceScorer(table.shape[1], linker.config.members, linker.config.member_size)
    scorer.apply(linker._init_weights)
    scorer.scaling.weight.data = torch.stack([table.mean(0), table.std(0).nan_to_num().clamp(min=0.3).log()])
    return scorer


@torch.enable_grad()
def fit_scorer(linker: Linker, start: EvidenceScorer | None, examples: Tensor, strength: float) -> EvidenceScorer:
    """`examples` [C,2+F] hold the answer, the weight and the evidence. `strength` is that of a penalty on the squared
    change of the weights, against the summed loss: few posts move a scorer little."""
    is_new = start is None
    target, weights, table = examples[:, 0], examples[:, 1], examples[:, 2:]
    scorer = _new_scorer(linker, table) if start is None else start.cpu()
    trained = [scorer.hidden.weight, scorer.hidden.bias, scorer.output.weight, scorer.output.bias]
    anchors = [(weight, weight.detach().clone() * (not is_new)) for weight in trained[:: 1 + is_new]]
    odds = POSITIVE_SHARE / (1 - POSITIVE_SHARE)
    boost = 1 + target * max(odds * float(weights @ (1 - target) / (weights @ target).clamp(min=1)) - 1, 0)
    draws = torch.multinomial(weights * boost, STEPS * BATCH_SIZE, replacement=True).view(STEPS, -1)
    optimizer = torch.optim.Adam(trained, LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in draws:
        logits = scorer(table[batch], DROPOUT)
        losses = F.binary_cross_entropy_with_logits(logits, target[batch].expand_as(logits), reduction="none")
        penalty = strength * sum((weight - anchor).square().sum() for weight, anchor in anchors) / (weights @ boost)
        optimizer.zero_grad()
        ((losses / boost[batch]).mean(1).sum() + penalty / 2).backward()
        optimizer.step()
        schedule.step()
    return scorer.to(linker.device)
