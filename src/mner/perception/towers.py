"""The three slow towers of the image models, and stand-ins for them in faster arithmetic.

A stand-in is a copy that shares the model's weights, so the model itself stays as it was loaded.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_outputs import BaseModelOutput

from ..modeling.int8_linear import GELU_FLOOR, Int8Linear

MIN_WIDTH = 256  # a narrower tower gains nothing
SAMPLE_SIDE, SAMPLE_SHAPES, SAMPLE_TOKENS = 288, 300, 8
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "quick_gelu": lambda states: (1.702 * states).sigmoid_().mul_(states),
    "gelu": F.gelu,
    "gelu_pytorch_tanh": F.gelu,  # four times as fast, and it differs by less than the rounding
}


class Tower(NamedTuple):
    owner: Any  # a grounder or a linker
    method: str  # the owner's, which runs the tower
    path: str | None  # from the owner to a stack of CLIP's layers, if it has one that a stand-in suits
    sample: Callable[[], Tensor]  # an input of the usual kind


def _sample_picture(side: int) -> Tensor:
    """Ever smaller rectangles on top of each other, which excite a tower much as a photo does. [1,3,S,S]"""
    pixels, random = torch.zeros(3, side, side), torch.Generator().manual_seed(0)
    for count, row in enumerate(torch.rand(SAMPLE_SHAPES, 8, generator=random), 1):
        centre, reach = row[:2] * side, row[2:4] * side / count**0.5
        left, top, right, bottom = torch.cat([centre - reach, centre + reach]).clamp(min=0).long().tolist()
        pixels[:, top:bottom, left:right] = (1.2 * row[4] + 0.8 * row[5:] - 1)[:, None, None]
    return F.avg_pool2d(pixels[None], 3, 1, 1)


def _sample_names(config: Any) -> Tensor:
    ids = torch.randint(config.vocab_size // 4, (2, SAMPLE_TOKENS), generator=torch.Generator().manual_seed(0))
    return F.pad(ids, (0, config.max_position_embeddings - SAMPLE_TOKENS), value=config.pad_token_id)


def _tower(owner: Any, method: str, path: str, sample: Callable[[], Tensor]) -> Tower:
    stack = dict(owner.named_modules()).get(path)
    fits = stack is not None and stack.config.hidden_size >= MIN_WIDTH and stack.config.hidden_act in ACTIVATIONS
    return Tower(owner, method, path if fits else None, sample)


def towers_of(model: Any) -> dict[str, Tower]:
    """Of a whole model or a grounder alone, by their names in `Encoders`."""
    grounder, linker, towers = getattr(model, "grounder", model), getattr(model, "linker", None), {}
    if grounder is not None:
        path = "detector.owlvit.vision_model.encoder"
        towers["grounder"] = _tower(grounder, "encode_images", path, lambda: 2 * _sample_picture(SAMPLE_SIDE))
    if linker is not None:
        side, text = linker.config.crop_size, linker.matcher.config.text_config
        towers["crops"] = _tower(linker, "encode_crops", "matcher.vision_model.encoder", lambda: _sample_picture(side))
        towers["names"] = _tower(linker, "encode_names", "matcher.text_model.encoder", lambda: _sample_names(text))
    return towers


def attention(projected: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    """Queries, keys and values side by side [B,N,3C] -> [B,N,C]"""
    query, key, value = projected.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


class Kernels(NamedTuple):
    linear: type[Int8Linear]
    attention: Callable[[Tensor, int, Tensor | None], Tensor]


TORCH_KERNELS = Kernels(Int8Linear, attention)


class _Layer(nn.Module):
    """A layer of OWL-ViT or SigLIP, with one product for its queries, keys and values."""

    def __init__(self, layer: Any, kernels: Kernels) -> None:
        super().__init__()
        own, mlp, linear = layer.self_attn, layer.mlp, kernels.linear
        self.project = nn.Sequential(layer.layer_norm1, linear(own.q_proj, own.k_proj, own.v_proj))
        self.attention, self.heads, self.output = kernels.attention, own.num_heads, linear(own.out_proj)
        self.widen = nn.Sequential(layer.layer_norm2, linear(mlp.fc1))
        self.activation, self.narrow = ACTIVATIONS[mlp.config.hidden_act], linear(mlp.fc2, floor=GELU_FLOOR)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        states = self.output(self.attention(self.project(states), self.heads, mask)).add_(states)
        return self.narrow(self.activation(self.widen(states))).add_(states)


class _Stack(nn.Module):
    def __init__(self, stack: Any, kernels: Kernels) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(layer, kernels) for layer in stack.layers)

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor | None = None, **_: Any) -> BaseModelOutput:
        for layer in self.layers:
            inputs_embeds = layer(inputs_embeds, attention_mask)
        return BaseModelOutput(last_hidden_state=inputs_embeds)


def sharing_weights(module: Any) -> Any:
    """A copy whose parts can be replaced."""
    twin = copy.copy(module)
    twin._parameters = dict(module._parameters)
    twin._modules = module._modules | {name: sharing_weights(part) for name, part in module.named_children()}
    return twin


def _owner_copy(tower: Tower) -> Any:
    twin = sharing_weights(tower.owner)
    vars(twin).pop(tower.method, None)  # once compiled, it is bound to the original
    return twin


@torch.no_grad()
def in_int8(tower: Tower, kernels: Kernels = TORCH_KERNELS) -> Any:
    """A stand-in for the tower's owner."""
    twin = _owner_copy(tower)
    twin.set_submodule(tower.path, _Stack(twin.get_submodule(tower.path), kernels))
    getattr(twin, tower.method)(tower.sample())
    return twin


@torch.no_grad()
def in_half(tower: Tower, dtype: torch.dtype) -> Any:
    """A stand-in to run under autocast, which would otherwise convert these weights at every call."""
    twin = _owner_copy(tower)
    for layer in twin.get_submodule(tower.path).modules():
        if isinstance(layer, nn.Linear):
            layer.weight = nn.Parameter(layer.weight.to(dtype), requires_grad=False)
    return twin
