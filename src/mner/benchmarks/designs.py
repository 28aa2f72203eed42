"""What the encoding and the number of types cost, in time and in weights."""

from functools import partial
from typing import Any

import torch
from transformers import BertConfig

from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..modeling.configuration_mner import MnerConfig
from ..modeling.modeling_mner import MnerModel
from ..training.readers.examples import Collator, Example
from .timing import interleave
from .variants import variant

TRAINING_BATCH, TRAINING_STEPS = 16, 2
PAPER_SIZES = {"reader_size": 768, "match_size": 2048, "width_embedding": False}


def training_steps(ner: MnerPipeline, texts: list[str]) -> Any:
    """A job of a few full fine-tuning steps, on batches of like length as training makes them."""
    token_windows = [token_window for _, found in ner.processor.prepare(texts) for token_window in found]
    token_windows.sort(key=lambda token_window: len(token_window.token_ids))
    middle = token_windows[max(0, len(token_windows) - TRAINING_BATCH * TRAINING_STEPS) // 2 :]
    examples = [
        Example(token_window, [(0, 0, 0)], [], {}) for token_window in middle[: TRAINING_BATCH * TRAINING_STEPS]
    ]
    batches = [examples[at : at + TRAINING_BATCH] for at in range(0, len(examples), TRAINING_BATCH)]
    collate = Collator(ner.processor, ner.model.config)
    optimizer = torch.optim.AdamW(ner.model.parameters(), lr=0.0, fused=True)

    def job() -> None:
        ner.model.train()
        for batch in batches:
            ner.model(**collate(batch)).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return job


def encoding_speed(texts: list[str], model: str, rounds: int) -> dict[str, Any]:
    source = load_pipeline(model, images=False, device="cpu")
    designs = {
        "shared": variant(source),
        "joint": variant(source, encoding="joint"),
        "shared, 16 types": variant(source, 16),
    }
    for ner in designs.values():
        ner(texts[:2])
    inference = interleave({name: partial(ner, texts) for name, ner in designs.items()}, rounds)
    jobs = {name: training_steps(designs[name], texts) for name in ("shared", "joint")}
    interleave(jobs, 1)  # the first step makes the optimiser's state
    training = interleave(jobs, rounds)
    return {
        "posts": len(texts),
        "inference_seconds": inference,
        "training_seconds": training,
        "inference_speedup": inference["joint"] / inference["shared"],
        "training_speedup": training["joint"] / training["shared"],
        "time_16_types_over_4": inference["shared, 16 types"] / inference["shared"],
    }


def parameter_counts() -> dict[str, Any]:
    """Multi-NER's weights on top of BERT-base, at the published sizes."""

    def count(types: int, **settings: Any) -> int:
        names = [f"T{at}" for at in range(types)]
        config = MnerConfig(
            encoder_config=BertConfig(), reader="multi-ner", entity_types=names, **PAPER_SIZES, **settings
        )
        with torch.device("meta"):
            model = MnerModel(config)
        return model.num_parameters() - model.encoder.num_parameters()

    designs = {"joint, per-type heads": ("joint", "per-type"), "shared, shared heads": ("shared", "shared")}
    return {
        name: {types: count(types, encoding=encoding, heads=heads) for types in (4, 16, 64)}
        for name, (encoding, heads) in designs.items()
    }
