"""The record of a run that its checkpoint keeps."""

from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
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


def all_data(provenance: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each corpus that the weights have trained on. Its `kept_out` are those whose dev and test posts it never gave."""
    data, own = dict(provenance.get("earlier_data", {})), provenance.get("data", {})
    kept_out = {*own, *provenance.get("settings", {}).get("keep_out", ())}
    for name, facts in own.items():
        always = kept_out.intersection(data[name].get("kept_out", ())) if name in data else kept_out
        data[name] = facts | {"kept_out": sorted(always)}
    return data


def _base_model(recipe: Recipe, earlier: dict[str, Any]) -> dict[str, str | None]:
    name, revision = earlier.get("base_model", recipe.run.encoder), earlier.get("base_revision")
    if name is None or Path(name).exists():
        return {"base_model": None, "base_revision": None}
    # The cache knows which revision this run has loaded, but not which an earlier run did.
    if "recipe" not in earlier and isinstance(config := try_to_load_from_cache(name, "config.json"), str):
        revision = Path(config).parent.name
    return {"base_model": name, "base_revision": revision}


def describe_run(
    recipe: Recipe, fitted: dict[str, Any], data: dict[str, tuple[str, int]], earlier: dict[str, Any]
) -> dict[str, Any]:
    """`data` holds each corpus's hash and training posts; `earlier` is the record of the weights it started from."""
    return rounded(fitted) | {
        "recipe": recipe.name,
        "settings": public_settings(recipe),
        "data": {name: {"hash": data_hash, "train_posts": posts} for name, (data_hash, posts) in data.items()},
        "earlier_data": all_data(earlier),
        **_base_model(recipe, earlier),
        "hardware": hardware(),
    }


def finish_run(trainer: Trainer, record: dict[str, Any]) -> None:
    trainer.save_state()
    draw_curves(record["curves"], Path(trainer.args.output_dir) / CURVES_FILE)


def training_facts(config: PreTrainedConfig) -> dict[str, Any]:
    """What a result file says of how the model was trained."""
    return {key: value for key, value in config.provenance.items() if key not in ("curves", "scores")}
