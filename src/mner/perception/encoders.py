"""The slow passes that the engine is given. A backend is another set of them, and a cache is a wrapper around one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from ..modeling.fast_linear import fast_linear
from ..modeling.int8_linear import int8_works
from .ocr import WrittenWord, read_words
from .towers import Tower, in_half, in_int8, towers_of

# Given a key for each row, and what computes the rows at some places, it returns them all. It may keep them.
Store = Callable[[Sequence[str], Callable[[Sequence[int]], Tensor]], Tensor]


@dataclass(frozen=True)
class Encoders:
    arithmetic: str  # caches keep the results of different arithmetic apart
    text: Callable[[dict[str, Tensor], float], Tensor]  # a batch of windows and a threshold -> span scores [B,T,N,W]
    grounder: Callable[[Tensor], list[Tensor]]  # pixels [I,3,S,S] -> feature maps, each [I,...]
    phrases: Callable[[Tensor, Tensor], Tensor]  # the grounder's token ids and mask [Q,L] -> [Q,e]
    crops: Callable[[Tensor], Tensor]  # pixels [K,3,S,S] -> the matcher's vectors [K,e]
    names: Callable[[Tensor], Tensor]  # the matcher's token ids [Q,L] -> [Q,e]
    ocr: Callable[[Image.Image], list[WrittenWord]] = read_words
    store: Store = lambda keys, compute: compute(range(len(keys)))  # for a catalogue's vectors


def fastest_precision(model: Any) -> torch.dtype:
    """For the model's towers, on the device where it lies."""
    if model.dtype != torch.float32 or not any(tower.path for tower in towers_of(model).values()):
        return model.dtype
    if model.device.type != "cpu":
        return torch.float16 if model.device.type == "cuda" else torch.float32
    if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)():
        return torch.bfloat16
    return torch.int8 if int8_works() else torch.float32


class _TowerPass:
    """Makes its stand-in on first need."""

    def __init__(self, tower: Tower, precision: torch.dtype) -> None:
        self.tower, self.precision, self._twin, self._making = tower, precision, None, Lock()

    def _owner(self) -> Any:
        tower, owner = self.tower, self.tower.owner
        if tower.path is None or owner.device.type != "cpu" or self.precision not in (torch.int8, torch.bfloat16):
            return owner
        with self._making:
            if self._twin is None:
                self._twin = in_int8(tower) if self.precision == torch.int8 else in_half(tower, self.precision)
        return self._twin

    def __call__(self, inputs: Tensor) -> Any:
        owner, is_pixels = self._owner(), inputs.is_floating_point()
        device, is_half = owner.device, self.precision.itemsize == 2 and owner.dtype == torch.float32
        inputs = inputs.to(device, owner.dtype if is_pixels else None)
        # In a batch, the first layer's last digits differ. Rounding would magnify that, and move a picture's boxes.
        parts = inputs.split(1) if is_pixels and owner is not self.tower.owner else [inputs]
        with torch.autocast(device.type, self.precision if is_half else None, enabled=is_half), fast_linear(device):
            return joined([getattr(owner, self.tower.method)(part) for part in parts])


def joined(parts: list[Any]) -> Any:
    """The results of several batches as those of one. Each is a tensor, or a list of them."""
    return (
        torch.cat(parts) if isinstance(parts[0], Tensor) else [torch.cat(level) for level in zip(*parts, strict=True)]
    )


def torch_encoders(model: Any, precision: torch.dtype | None = None) -> Encoders:
    """The passes of a whole model, or of a grounder alone.

    `precision` is that of the three towers, and by default the fastest. Text and phrases keep the model's own.
    """
    precision, grounder = precision or fastest_precision(model), getattr(model, "grounder", model)
    passes: dict[str, Any] = dict.fromkeys(("grounder", "crops", "names"))
    passes |= {name: _TowerPass(tower, precision) for name, tower in towers_of(model).items()}

    def text(batch: dict[str, Tensor], threshold: float) -> Tensor:
        device = model.device
        # The query ids key a cache, so they stay where reading them needs no synchronisation.
        inputs = {name: value if name.startswith("query_") else value.to(device) for name, value in batch.items()}
        with fast_linear(device):
            return model(**inputs, min_score=threshold if device.type == "cpu" else None).span_scores.cpu()

    def phrases(ids: Tensor, mask: Tensor) -> Tensor:
        with fast_linear(model.device):
            return grounder.encode_phrases(ids.to(model.device), mask.to(model.device))

    return Encoders(f"torch-{str(precision).removeprefix('torch.')}", text, phrases=phrases, **passes)
