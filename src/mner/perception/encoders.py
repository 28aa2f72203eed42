"""The slow passes that the engine is given. A backend is another set of them, and a cache is a wrapper around one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from ..modeling.fast_linear import fast_linear
from .ocr import WrittenWord, read_words


@dataclass(frozen=True)
class Encoders:
    arithmetic: str  # caches keep the results of different arithmetic apart
    text: Callable[[dict[str, Tensor], float], Tensor]  # a batch of windows and a threshold -> span scores [B,T,N,W]
    grounder: Callable[[Tensor], list[Tensor]]  # pixels [I,3,S,S] -> feature maps, each [I,...]
    phrases: Callable[[Tensor, Tensor], Tensor]  # the grounder's token ids and mask [Q,L] -> [Q,e]
    crops: Callable[[Tensor], Tensor]  # pixels [K,3,S,S] -> the matcher's vectors [K,e]
    names: Callable[[Tensor], Tensor]  # the matcher's token ids [Q,L] -> [Q,e]
    ocr: Callable[[Image.Image], list[WrittenWord]] = read_words


def torch_encoders(model: Any, precision: torch.dtype | None = None) -> Encoders:
    """The passes of a whole model, or of a grounder alone. `precision` runs those over pixels under autocast."""

    def run(function: Callable[..., Any], *inputs: Tensor) -> Any:
        is_pixels = inputs[0].is_floating_point()
        inputs = tuple(part.to(model.device, model.dtype if is_pixels else None) for part in inputs)
        with torch.autocast(model.device.type, precision, enabled=is_pixels and precision is not None):  # noqa: SIM117
            with fast_linear(model.device):
                return function(*inputs)

    def text(batch: dict[str, Tensor], threshold: float) -> Tensor:
        device = model.device
        # The query ids key a cache, so they stay where reading them needs no synchronisation.
        inputs = {name: value if name.startswith("query_") else value.to(device) for name, value in batch.items()}
        with fast_linear(device):
            return model(**inputs, min_score=threshold if device.type == "cpu" else None).span_scores.cpu()

    grounder = getattr(model, "grounder", model)
    return Encoders(
        f"torch-{str(precision or model.dtype).removeprefix('torch.')}",
        text,
        grounder=lambda pixels: run(grounder.encode_images, pixels),
        phrases=lambda ids, mask: run(grounder.encode_phrases, ids, mask),
        crops=lambda pixels: run(model.linker.encode_crops, pixels),
        names=lambda ids: run(model.linker.encode_names, ids),
    )
