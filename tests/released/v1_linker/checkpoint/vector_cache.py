"""Keeps the vectors of recent texts, since a stream names the same things again and again."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

MAX_VECTORS = 20_000


class VectorCache:
    def __init__(self, compute: Callable[[Sequence[str]], Tensor]) -> None:
        self.compute, self.known = compute, dict[str, Tensor]()

    def __call__(self, texts: Sequence[str]) -> Tensor:
        if len(self.known) > MAX_VECTORS:
            self.known = {}
        known = self.known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self.compute(new), strict=True))
        return torch.stack([known[text] for text in texts])
