"""Stand-ins that export to ONNX Runtime's int8 and attention kernels. They compute nothing once they are fitted."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.onnx.ops import symbolic
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions

from ...modeling.int8_linear import GELU_FLOOR, LIMIT, Int8Linear
from ...perception.towers import Kernels, attention, sharing_weights

BERT_LIKE = ("bert", "roberta", "xlm-roberta")
HEADROOM = 1.5  # over the sample's largest input


def _runtime_op(name: str, inputs: tuple[Any, ...], shape: tuple[int, ...], **attributes: Any) -> Tensor:
    return symbolic(f"com.microsoft::{name}", inputs, attributes, dtype=torch.float32, shape=shape, version=1)


class _Linear(Int8Linear):
    def keep(self, whole: Tensor) -> None:
        self.whole, self.one, self.zero_point = whole.T.contiguous(), torch.ones(()), torch.tensor(self.zero).byte()

    def product(self, rows: Tensor) -> Tensor:
        rows = rows * self.smoothing + self.offset
        step = self.step_of(rows)
        inputs = (rows, step[:, 0], self.zero_point.expand(rows.shape[0]))
        whole = symbolic("QuantizeLinear", inputs, {"axis": 0}, dtype=torch.uint8, shape=rows.shape)
        factors = (whole, self.whole, self.one, self.steps, self.zero_point)
        return _runtime_op("MatMulIntegerToFloat", factors, (rows.shape[0], len(self.steps))) * step + self.bias


class _NormedLinear(_Linear):
    """A layer norm bounds its inputs, so one fixed step serves all rows, and the kernel scales the result itself."""

    def _fit(self, rows: Tensor) -> Tensor:
        exact = super()._fit(rows)
        self.step = HEADROOM * (rows * self.smoothing + self.offset).abs().max() / LIMIT
        return exact

    def product(self, rows: Tensor) -> Tensor:
        inputs = (rows * self.smoothing + self.offset, self.step, self.zero_point)
        whole = symbolic("QuantizeLinear", inputs, dtype=torch.uint8, shape=rows.shape)
        factors = (whole, self.whole, self.step, self.steps, self.zero_point, None, self.bias)
        return _runtime_op("MatMulIntegerToFloat", factors, (rows.shape[0], len(self.steps)))


def _attention(projected: Tensor, heads: int, mask: Tensor | None) -> Tensor:
    if not torch.onnx.is_in_onnx_export():
        return attention(projected, heads, mask)
    query, key, value = projected.chunk(3, dim=2)
    keys_mask = () if mask is None else (None, mask[:, 0, 0].int())
    return _runtime_op("MultiHeadAttention", (query, key, value, *keys_mask), query.shape, num_heads=heads)


KERNELS = Kernels(_Linear, _attention)


class _Places(NamedTuple):
    """How the R tokens of a batch, without its padding, lie in its B texts, for attention with H heads."""

    padded: tuple[Tensor, ...]  # for queries, keys and values, [B,H,L] indices into [R,3,H]
    packed: Tensor  # [R,H] indices into [B,H,L]
    bias: Tensor  # [B,1,1,L], which keeps attention off the padding


class _PackedLayer(nn.Module):
    """BERT's layer, on tokens [R,C]."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        own, output = layer.attention.self, layer.attention.output
        self.head_size, self.project = own.attention_head_size, _NormedLinear(own.query, own.key, own.value)
        self.output, self.output_norm, self.norm = _Linear(output.dense), output.LayerNorm, layer.output.LayerNorm
        self.widen, self.narrow = _NormedLinear(layer.intermediate.dense), _Linear(layer.output.dense, floor=GELU_FLOOR)

    def forward(self, rows: Tensor, places: _Places) -> Tensor:
        heads = self.project(rows).reshape(-1, self.head_size)
        query, key, value = (F.embedding(index, heads) for index in places.padded)
        attended = (query @ key.mT * self.head_size**-0.5 + places.bias).softmax(-1) @ value
        attended = F.embedding(places.packed, attended.reshape(-1, self.head_size)).flatten(1)
        rows = self.output_norm(rows + self.output(attended))
        return self.norm(rows + self.narrow(F.gelu(self.widen(rows))))


class _PackedStack(nn.Module):
    def __init__(self, stack: Any) -> None:
        super().__init__()
        self.heads, self.layers = stack.config.num_attention_heads, nn.ModuleList(map(_PackedLayer, stack.layer))

    def forward(self, states: Tensor, attention_mask: Tensor, **_: Any) -> Any:
        is_token, head, length = attention_mask[:, 0, 0], torch.arange(self.heads), states.shape[1]
        text, position = is_token.nonzero().unbind(1)
        row_of = is_token.flatten().long().cumsum(0).view_as(is_token) - 1
        places = _Places(
            tuple((3 * row_of[:, None] + part) * self.heads + head[:, None] for part in range(3)),
            (text[:, None] * self.heads + head) * length + position[:, None],
            torch.where(attention_mask, 0.0, torch.finfo(states.dtype).min),
        )
        rows = F.embedding(text * length + position, states.flatten(0, 1))
        for layer in self.layers:
            rows = layer(rows, places)
        return BaseModelOutputWithPastAndCrossAttentions(last_hidden_state=F.embedding(row_of, rows))


def with_int8_encoder(model: Any) -> Any:
    """A stand-in for a whole model. Its first call is the sample that fits it."""
    twin, config = sharing_weights(model), model.encoder.config
    has_gelu = getattr(config, "hidden_act", None) == "gelu"
    if config.model_type in BERT_LIKE and has_gelu and config._attn_implementation == "sdpa":
        twin.encoder.encoder = _PackedStack(twin.encoder.encoder)
        return twin
    for name, layer in model.encoder.named_modules():
        if isinstance(layer, nn.Linear):
            floor = GELU_FLOOR if has_gelu and name.endswith("output.dense") and "attention" not in name else None
            twin.encoder.set_submodule(name, _Linear(layer, floor=floor))
    return twin
