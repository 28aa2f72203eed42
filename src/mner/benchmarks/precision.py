"""Checks bf16 and fp16 against fp32 in inference and training."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..modeling.configuration_mner import MnerConfig
from ..modeling.modeling_mner import MnerModel
from .timing import interleave

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
TOKENS, LOSS_SCALE = 32, 1024.0
LIMITS = {"logit_error": 0.25, "image_error": 0.05, "loss_error": 0.02, "gradient_error": 0.02}


def _batch(config: MnerConfig, rows: int, device: torch.device) -> dict[str, Tensor]:
    """Posts of mixed length, so that there is padding."""
    vocabulary, types = config.encoder_config.vocab_size, len(config.entity_types)  # type: ignore[union-attr]
    mask = torch.arange(TOKENS) < torch.randint(TOKENS // 2, TOKENS + 1, (rows, 1))
    labels = (torch.rand(rows, types, TOKENS) < 0.03) & mask[:, None]
    batch = {
        "input_ids": torch.randint(3, vocabulary, mask.shape),
        "attention_mask": mask.long(),
        "word_index": torch.arange(TOKENS) * mask,
        "word_mask": mask,
        "start_labels": labels,
        "end_labels": labels,
        "match_labels": F.pad(labels[..., None], (0, config.max_span_width - 1)),
    }
    queries = {"query_ids": torch.randint(3, vocabulary, (types, 12)), "query_mask": torch.ones(types, 12).long()}
    return {name: tensor.to(device) for name, tensor in batch.items()} | queries


def _measure(source: MnerModel, batch: dict[str, Tensor], pixels: Tensor, dtype: Any, rounds: int) -> dict[str, Any]:
    """Inference casts the weights, as the pipeline does; training keeps them in fp32 under autocast."""
    served, kept = copy.deepcopy(source).to(dtype), {}

    @torch.no_grad()
    def text() -> None:
        kept["logits"] = (served(**batch).start_logits.float() * batch["word_mask"][:, None]).cpu()

    @torch.no_grad()
    def image() -> None:
        kept["maps"] = served.grounder.encode_images(pixels.to(dtype))[0].float().cpu()

    def step() -> None:
        source.zero_grad()
        with torch.autocast(source.device.type, dtype, enabled=dtype != torch.float32):
            loss = source(**batch).loss
        (loss * LOSS_SCALE).backward()
        kept["loss"] = loss.detach().cpu()

    jobs = {"posts": text, "images": image, "training_posts": step}
    interleave(jobs, 1)
    seconds, counts = interleave(jobs, rounds), {"images": len(pixels)}
    rates = {f"{name}_per_second": counts.get(name, len(batch["input_ids"])) / value for name, value in seconds.items()}
    gradients = torch.cat([weight.grad.flatten().cpu() for weight in source.parameters() if weight.grad is not None])
    return kept | {"gradients": gradients.double(), "rates": rates}


def check_precision(model: Any, rows: int, rounds: int) -> dict[str, Any]:
    """`model` is in eval mode: with dropout, the precisions could not be compared."""
    config, device = model.config, model.device
    side = model.grounder.config.image_size
    batch, pixels = _batch(config, rows, device), torch.randn(max(1, rows // 16), 3, side, side, device=device)
    runs = {name: _measure(model, batch, pixels, dtype, rounds) for name, dtype in DTYPES.items()}
    exact, results = runs["fp32"], {}
    for name, run in runs.items():
        errors = {
            "logit_error": (run["logits"] - exact["logits"]).abs().max().item(),
            "image_error": ((run["maps"] - exact["maps"]).norm() / exact["maps"].norm()).item(),
            "loss_error": (run["loss"] / exact["loss"] - 1).abs().item(),
            "gradient_error": 1 - F.cosine_similarity(run["gradients"], exact["gradients"], dim=0).item(),
        }
        results[name] = run["rates"] | errors | {"passed": all(errors[key] <= limit for key, limit in LIMITS.items())}
    return {"limits": LIMITS, "dtypes": results, "passed": all(r["passed"] for r in results.values())}
