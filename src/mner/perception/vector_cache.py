"""Keeps what was worked out for recent texts, since a stream names the same things again and again."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

import torch
from torch import Tensor

MAX_TEXTS = 40_000
Result = TypeVar("Result")


class Recent(Generic[Result]):
    def __init__(self, compute: Callable[[Sequence[str]], Iterable[Result]]) -> None:
        self.compute, self.known = compute, dict[str, Result]()

    def __call__(self, texts: Sequence[str]) -> list[Result]:
        if len(self.known) > MAX_TEXTS:
            self.known = {}
        known = self.known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self.compute(new), strict=True))
        return [known[text] for text in texts]


def vector_cache(compute: Callable[[Sequence[str]], Tensor]) -> Callable[[Sequence[str]], Tensor]:
    recent = Recent[Tensor](compute)
    return lambda texts: torch.stack(recent(texts))
