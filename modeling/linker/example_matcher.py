"""Compares crops with example images, by the matcher's vectors of both."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import ZeroEmbedding


class ExampleMatcher(nn.Module):
    """Its inputs and results are on the CPU."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.usual = ZeroEmbedding(1, size)  # the mean vector of a crop
        self.shown = nn.Linear(1, 1)
        self.fits = nn.Linear(3, 1)

    def place(self, vectors: Tensor) -> Tensor:
        """[K,e] -> unit vectors [K,e]. All logos are alike to the matcher, so what they share is taken off."""
        return F.normalize(vectors - self.usual.weight.detach().float().cpu(), dim=-1)

    def joined(self, examples: Tensor) -> Tensor:
        """One entry's examples [X,e] -> [e]"""
        return F.normalize(self.place(examples).mean(0), dim=-1)

    def evidence(self, crops: Tensor, examples: Tensor, as_logos: Tensor) -> Tensor:
        """Crops [K,e], joined examples [e], and two log scores of each crop as a logo [K,2] -> [K,3]"""
        return torch.cat([self.place(crops) @ examples[:, None], as_logos / 10], dim=1)

    def forward(self, evidence: Tensor) -> tuple[float, Tensor]:
        """The probability that the picture shows what the examples do, and that each crop is its box [K]."""
        evidence = evidence.to(self.fits.weight)
        shown = self.shown(evidence[:, :1].amax(0)).float().sigmoid().item()
        return shown, shown * self.fits(evidence).float().sigmoid()[:, 0].cpu()
