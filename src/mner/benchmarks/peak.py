"""The machine's best rate of matrix products in each arithmetic, and how near the passes of a post come to it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import nn

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..modeling.fast_linear import fast_linear
from ..modeling.int8_linear import Int8Linear, int8_works
from ..perception.towers import towers_of
from .timing import seconds_of

ROWS, WIDTH, TRIES = 1024, 1536, 8


def _best_rate(operations: int, work: Callable[[], Any], tries: int) -> float:
    """In 10^9 operations a second. A multiplication and an addition are two."""
    return operations / min(seconds_of(work) for _ in range(1 + tries)) / 1e9


def peak_rates(arithmetics: set[str]) -> dict[str, float]:
    layer, rows = nn.Linear(WIDTH, WIDTH), torch.randn(ROWS, WIDTH)
    rate, rates = partial(_best_rate, 2 * ROWS * WIDTH**2, tries=TRIES), {}
    with fast_linear(rows.device):
        rates["float32"] = rate(partial(layer, rows))
    if int8_works():
        (whole := Int8Linear(layer))(rows)
        rates["int8"] = rate(partial(whole.sums, torch.randint(256, rows.shape, dtype=torch.uint8)))
    if "bfloat16" in arithmetics:
        rates["bfloat16"] = rate(partial(layer.bfloat16(), rows.bfloat16()))
    return rates


def _operations(stack: nn.Module, tokens: int) -> int:
    return 2 * tokens * sum(layer.weight.numel() for layer in stack.modules() if isinstance(layer, nn.Linear))


def _passes(ner: MnerPipeline, texts: list[str], rounds: int) -> dict[str, tuple[str, float]]:
    """For each, its arithmetic, and the rate of the products that the model's layers need, without padding."""
    model, encoders = ner.model, ner.engine.encoders
    kind = next((name for name in ("int8", "bfloat16") if name in encoders.arithmetic), "float32")
    tokens = sum(len(window.token_ids) + 2 for _, windows in ner.processor.prepare(texts) for window in windows)
    text_rate = _best_rate(_operations(model.encoder, tokens), partial(ner, texts), rounds)
    rates = {"text": ("float32" if ner.backend == "torch" else kind, text_rate)}
    if (tower := towers_of(model).get("grounder")) and tower.path:
        stack, side = tower.owner.get_submodule(tower.path), tower.owner.config.image_size
        operations = _operations(stack, 1 + (side // stack.config.patch_size) ** 2)
        rates["grounder"] = (
            kind,
            _best_rate(operations, partial(encoders.grounder, torch.randn(1, 3, side, side)), rounds),
        )
    return rates


@torch.inference_mode()
def distance_from_peak(texts: list[str], model: str, backends: Sequence[str], rounds: int) -> dict[str, Any]:
    passes = {name: _passes(load_pipeline(model, backend=name, device="cpu"), texts, rounds) for name in backends}
    peaks = peak_rates({kind for own in passes.values() for kind, _ in own.values()})

    def row(kind: str, rate: float) -> dict[str, Any]:
        return {
            "arithmetic": kind,
            "rate": rate,
            "percent_of_peak": 100 * rate / peaks[kind] if kind in peaks else None,
        }

    systems = {backend: {name: row(*pair) for name, pair in own.items()} for backend, own in passes.items()}
    return {"peak_giga_operations": peaks, "systems": systems}
