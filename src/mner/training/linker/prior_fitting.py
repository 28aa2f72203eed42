"""Fits the prior on being visible: a logistic regression on hashed words."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ...processing.cues.visibility import Terms

PENALTY = 1.0
FOLDS = 5


@torch.enable_grad()
def fit_prior(terms: Sequence[Terms], visible: Sequence[bool], start: Tensor) -> Tensor:
    """Weights [size], held near `start`."""
    if not terms:
        return start
    owners = torch.tensor([at for at, own in enumerate(terms) for _ in own])
    places = torch.tensor([place for own in terms for place in own])
    values = torch.tensor([value for own in terms for value in own.values()])
    change, target = torch.zeros_like(start, requires_grad=True), torch.tensor(visible).float()
    optimizer = torch.optim.LBFGS([change], max_iter=60, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = torch.zeros_like(target).index_add(0, owners, (start + change).index_select(0, places) * values)
        total = F.binary_cross_entropy_with_logits(logits, target, reduction="sum") + PENALTY * change.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return (start + change).detach()


def fit_priors(posts: Sequence[Sequence[tuple[Terms, bool]]], start: Tensor) -> tuple[Tensor, list[Tensor]]:
    """The prior from all posts, and for post i, at i % FOLDS, one that has not seen it.

    The network learns how far to trust the prior from the latter, since the former knows its posts' answers.
    """

    def without(fold: int | None) -> Tensor:
        pairs = [pair for at, post in enumerate(posts) if at % FOLDS != fold for pair in post]
        return fit_prior([terms for terms, _ in pairs], [visible for _, visible in pairs], start)

    return without(None), [without(fold) for fold in range(FOLDS)]
