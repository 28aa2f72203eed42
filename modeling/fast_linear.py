"""Float32 linear layers on oneDNN, for inference on CPUs with AVX-512.

torch sends them to MKL, which leaves those instructions unused on AMD processors. With AVX2 alone, MKL is the faster.
"""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

MIN_WEIGHTS = 2**16  # a smaller layer is done before oneDNN has set itself up


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.numel() < MIN_WEIGHTS or input.dtype != torch.float32 or torch.compiler.is_compiling():
        return F.linear(input, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")


@cache
def _kernel_works() -> bool:
    """The kernel is private to torch, and checkpoints carry this file, so a later torch may lack or change it."""
    weight = torch.eye(2**8)
    try:
        return torch.allclose(_linear(weight[:2], weight, weight[0]), weight[:2] + weight[0])
    except (AttributeError, RuntimeError, TypeError):
        return False


class _OneDnnLinear(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (_linear if func is F.linear else func)(*args, **(kwargs or {}))


def fast_linear(device: torch.device) -> AbstractContextManager[Any]:
    """The kernel has no gradient and ignores autocast, so it steps aside for both."""
    is_wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    usable = is_wide and torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    return (
        _OneDnnLinear()
        if usable and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu")) and _kernel_works()
        else nullcontext()
    )
