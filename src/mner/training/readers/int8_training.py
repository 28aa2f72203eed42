"""LoRA training on an x86 CPU with the frozen weights in int8, whose products are about twice as fast."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from peft.helpers import disable_input_dtype_casting
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

# Without VNNI, `torch._int_mm` is a plain loop. oneDNN then adds pairs of products in 16 bits, so weights keep to 7.
HAS_VNNI = bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def _quantized(rows: Tensor, limit: int = 127) -> tuple[Tensor, Tensor]:
    """[R,C] -> whole numbers [R,C], and each row's step [R,1]"""
    step = rows.abs().amax(1, keepdim=True).clamp(min=1e-20) / limit
    return (rows * step.reciprocal()).round(), step


@torch.library.custom_op("mner::avx2_product", mutates_args=())
def _avx2_product(raised: Tensor, weight: Tensor) -> Tensor:
    """(raised [R,C] - 128) times weight [N,C] -> [R,N]"""
    packed, steps = torch.ops.onednn.qlinear_prepack(weight, None), torch.ones(len(weight))
    return torch.ops.onednn.qlinear_pointwise(
        raised, 1.0, 128, packed, steps, torch.zeros(1, dtype=torch.long), None, 1.0, 0, torch.float32, "none", [], ""
    )


@_avx2_product.register_fake
def _avx2_shape(raised: Tensor, weight: Tensor) -> Tensor:
    return raised.new_empty((raised.shape[0], weight.shape[0]), dtype=torch.float32)


def _product(rows: Tensor, weight: Tensor, weight_step: Tensor) -> Tensor:
    whole, step = _quantized(rows)
    if HAS_VNNI:
        return torch._int_mm(whole.to(torch.int8), weight.T) * step * weight_step.T
    return _avx2_product((whole + 128).to(torch.uint8), weight) * step * weight_step.T


def _stored(weight: Tensor) -> tuple[Tensor, Tensor]:
    whole, step = _quantized(weight, 127 if HAS_VNNI else 63)
    return whole.to(torch.int8), step


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, smoothing: Tensor, *weights: Tensor) -> Tensor:
        context.save_for_backward(*weights[2:])
        return _product(rows * smoothing, *weights[:2])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _product(gradient, *context.saved_tensors), None, None, None, None, None


class Int8Linear(nn.Module):
    """Stands in for a frozen linear layer whose inputs reach `peaks` [in]."""

    def __init__(self, layer: nn.Linear, peaks: Tensor) -> None:
        super().__init__()
        weight = layer.weight.float()
        # A few input channels are far larger than the rest. The weight takes half of that (Xiao et al. 2023).
        self.smoothing = (weight.abs().amax(0).clamp(min=1e-3) / peaks.clamp(min=peaks.median().item() + 1e-6)).sqrt()
        self.weights = (*_stored(weight / self.smoothing), *_stored(weight.T.contiguous()))
        self.bias = layer.bias

    def forward(self, states: Tensor) -> Tensor:
        result = _Int8Product.apply(states.flatten(0, -2), self.smoothing, *self.weights)
        return (result if self.bias is None else result + self.bias).unflatten(0, states.shape[:-1])


def _input_peaks(
    model: nn.Module, adapters: list[Any], batches: Sequence[dict[str, Tensor]]
) -> dict[nn.Module, Tensor]:
    peaks = {adapter: torch.zeros(adapter.in_features) for adapter in adapters}

    def note(adapter: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peaks[adapter] = peaks[adapter].maximum(inputs[0].abs().flatten(0, -2).amax(0))

    with ExitStack() as hooks, torch.no_grad():
        for adapter in adapters:
            hooks.enter_context(adapter.register_forward_pre_hook(note))
        for batch in batches:
            model.eval()(**batch)
    return peaks


def _size(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


@contextmanager
def frozen_layers_in_int8(model: nn.Module, batches: Sequence[dict[str, Tensor]]) -> Iterator[None]:
    """`batches` show how large each layer's inputs are. The float32 layers are put back afterwards."""
    adapters: list[Any] = [layer for layer in model.modules() if isinstance(layer, LoraLayer)]
    kept, peaks = [adapter.base_layer for adapter in adapters], _input_peaks(model, adapters, batches)
    for adapter in adapters:
        adapter.base_layer = Int8Linear(adapter.base_layer, peaks[adapter])
    blocks = max((stack for stack in model.modules() if isinstance(stack, nn.ModuleList)), key=_size)
    for block in blocks:  # compiled, the rounding and scaling take one pass over memory, where they would take ten
        block.forward = torch.compile(block.forward, dynamic=True)
    try:
        with disable_input_dtype_casting(model):
            yield
    finally:
        for block in blocks:
            del block.forward
        for adapter, layer in zip(adapters, kept, strict=True):
            adapter.base_layer = layer
