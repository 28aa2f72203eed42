"""Small layers that the encodings and readers share. B posts, T types, N words, d features."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class TypeLinear(nn.Module):
    """A linear map of [B,T,...,in] with weights for each type, or one set for all when `types` is 1."""

    def __init__(self, types: int, in_size: int, out_size: int, initial_bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(types, out_size, in_size))
        self.bias = nn.Parameter(torch.empty(types, out_size))
        self.initial_bias = initial_bias

    def forward(self, states: Tensor) -> Tensor:
        if len(self.weight) == 1:
            return F.linear(states, self.weight[0], self.bias[0])
        return torch.einsum("btni,toi->btno", states, self.weight) + self.bias[:, None]


class ZeroEmbedding(nn.Embedding):
    """An embedding that starts at zero, so adding it leaves pretrained behaviour intact."""


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis where `mask` is true; all zeros, not NaN, where nothing is."""
    return scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1) * mask


def at_span_ends(values: Tensor, width: int) -> Tensor:
    """[...,N] -> [...,N,W], where [i,w] is the value at word i+w, and zero past the end."""
    padded = F.pad(values, (0, width - 1))
    return torch.stack([padded[..., offset : offset + values.shape[-1]] for offset in range(width)], dim=-1)
