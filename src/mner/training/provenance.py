"""The record of a run that its checkpoint keeps."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig, Trainer

from ..evaluation.hardware import hardware, rounded
from ..hub.curves import CURVES_FILE, draw_curves
from .recipe import Recipe

# These say where things were on one machine, or are secrets; a published checkpoint holds neither.
PRIVATE = ("data_dir", "images_dir", "output_dir", "cache_dir", "resume_from_checkpoint", "hub_token")


def public(value: Any) -> Any:
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else value


def public_settings(recipe: Recipe) -> dict[str, Any]:
    return {key: public(value) for key, value in recipe.given.items() if key not in PRIVATE}


def describe_run(
    recipe: Recipe, fitted: dict[str, Any], data: dict[str, tuple[str, int]], earlier: dict[str, Any]
) -> dict[str, Any]:
    """`data` holds each corpus's hash and training posts; `earlier` is the record of the weights it started from."""
    base_model = earlier.get("base_model", recipe.run.encoder)
    return rounded(fitted) | {
        "recipe": recipe.name,
        "settings": public_settings(recipe),
        "data": {name: {"hash": data_hash, "train_posts": posts} for name, (data_hash, posts) in data.items()},
        "earlier_data": earlier.get("earlier_data", {}) | earlier.get("data", {}),
        "base_model": None if base_model is None or Path(base_model).exists() else base_model,
        "hardware": hardware(),
    }


def finish_run(trainer: Trainer, record: dict[str, Any]) -> None:
    trainer.save_state()
    draw_curves(record["curves"], Path(trainer.args.output_dir) / CURVES_FILE)


def training_facts(config: PreTrainedConfig) -> dict[str, Any]:
    """What a result file says of how the model was trained."""
    return {key: value for key, value in config.provenance.items() if key not in ("curves", "scores")}
