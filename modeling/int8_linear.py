"""A linear layer in 8-bit whole numbers, for inference on a CPU.

Each row of the input has a scale of its own, so a row's result does not depend on the others.
"""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LIMIT, TINY = 127, 1e-12
GELU_FLOOR = -0.171


def whole_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """[N,C] -> whole numbers [N,C], and each row's step [N]

    A CPU without VNNI adds the products of two neighbours in 16 bits, so each pair's sum keeps to the limit too.
    """
    pairs = weight[:, :-1:2] + weight[:, 1::2]
    steps = torch.maximum(weight.abs().amax(1), pairs.abs_().amax(1)).clamp(min=TINY) / LIMIT
    return (weight / steps[:, None]).round_(), steps


def _smoothing(rows: Tensor, weight: Tensor) -> Tensor:
    """A few input channels are far larger than the rest. The weight takes half of that (Xiao et al. 2023)."""
    inputs, weights = (part.square().mean(0).sqrt().clamp(min=TINY) for part in (F.normalize(rows), weight))
    return (weights.clamp(min=weights.median() / 100) / inputs.clamp(min=inputs.median())).sqrt()


class Int8Linear(nn.Module):
    """Stands in for layers that share an input, and gives their outputs side by side.

    Its first call is a sample of what it will be given, which it answers in float32. Inputs are counted from their
    mean, or from `floor` if they have one.
    """

    def __init__(self, *layers: nn.Linear, floor: float | None = None) -> None:
        super().__init__()
        self.unfitted, self.floor, self.zero = layers, floor, 128 if floor is None else 0

    def _fit(self, rows: Tensor) -> Tensor:
        weight = torch.cat([layer.weight for layer in self.unfitted])
        exact, mean = torch.cat([layer(rows) for layer in self.unfitted], 1), rows.mean(0)
        origin = mean if self.floor is None else self.floor
        self.smoothing = _smoothing(rows - origin, weight)
        self.offset = -origin * self.smoothing
        whole, self.steps = whole_weights(weight.div_(self.smoothing))
        # This bias makes the result for the mean input exact.
        self.bias = exact.mean(0) - whole @ (mean * self.smoothing + self.offset) * self.steps
        self.keep(whole.to(torch.int8))
        self.unfitted = ()
        return exact

    def keep(self, whole: Tensor) -> None:
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)

    def sums(self, whole: Tensor) -> Tensor:
        weight = (self.packed, self.steps, torch.zeros(1, dtype=torch.long), None)
        return torch.ops.onednn.qlinear_pointwise(whole, 1.0, self.zero, *weight, 1.0, 0, torch.float32, "none", [], "")

    def step_of(self, rows: Tensor) -> Tensor:
        peak = rows.amax(1, keepdim=True)
        peak = peak.maximum(-rows.amin(1, keepdim=True)) if self.floor is None else peak
        return peak.clamp(min=TINY) / (255 - self.zero)

    def product(self, rows: Tensor) -> Tensor:
        rows = torch.addcmul(self.offset, rows, self.smoothing)
        step = self.step_of(rows)
        torch.addcmul(torch.full_like(self.offset, self.zero + 0.5), rows, 1 / step, out=rows)
        whole = rows.to(torch.int16).to(torch.uint8)  # torch is slower in one step
        sums = self.sums(whole)
        return torch.addcmul(self.bias, sums, step, out=sums)

    def forward(self, states: Tensor) -> Tensor:
        rows = (self._fit if self.unfitted else self.product)(states.flatten(0, -2))
        return rows.unflatten(0, states.shape[:-1]) if states.ndim > 2 else rows


@cache
def int8_works() -> bool:
    """The kernel is for x86 and private to torch, and checkpoints carry this file, so a later torch may lack it."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        layer, rows = nn.Linear(64, 64, device="cpu", dtype=torch.float32), torch.rand(8, 64, dtype=torch.float32)
        stand_in = Int8Linear(layer)
        try:
            return torch.allclose(stand_in(rows), stand_in(rows), atol=0.05)
        except (AttributeError, RuntimeError, TypeError):
            return False
