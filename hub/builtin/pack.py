"""Turns a finished run into the compact form that the package carries."""

import json
from pathlib import Path
from typing import Any

from huggingface_hub import model_info
from safetensors.torch import load_file, save_file
from transformers import PreTrainedConfig

from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from .assemble import MANIFEST, WEIGHTS

ADAPTER_FOLDER, ADAPTER_WEIGHTS = "adapter", "adapter_model.safetensors"
MAX_MODEL_BYTES, MAX_HEADS_BYTES = 10_000_000, 4_000_000


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def pack(run: Path, target: Path, scores: list[Path]) -> None:
    """Packs a LoRA run's updates and reader, or an owlvit run's heads. `scores` are results for the model card."""
    stored = _read_json(run / "config.json")
    skipped = {*PreTrainedConfig.__dataclass_fields__, "auto_map", "custom_pipelines", "model_type"}
    config = {
        key: value for key, value in stored.items() if key not in skipped and not key.endswith(("_config", "_id"))
    }
    manifest: dict[str, Any] = {"config": config}
    if stored["model_type"] == OwlViTGrounder.config_class.model_type:
        weights = load_file(run / "model.safetensors")
        weights = {key: weight for key, weight in weights.items() if key.startswith(OwlViTGrounder.HEADS)}
        limit = MAX_HEADS_BYTES
    else:
        weights = load_file(run / ADAPTER_FOLDER / ADAPTER_WEIGHTS)
        weights = {key.removeprefix("base_model.model."): weight for key, weight in weights.items()}
        processor = _read_json(run / "processor_config.json")
        manifest["processor"] = {key: processor[key] for key in processor.keys() - {"auto_map", "processor_class"}}
        limit = MAX_MODEL_BYTES
    if (size := 2 * sum(weight.numel() for weight in weights.values())) > limit:
        raise ValueError(f"the trained weights take {size:,} bytes in float16, and the limit is {limit:,}")
    base_model = config["provenance"]["base_model"]
    manifest["base_model"] = {"pretrained_model_name_or_path": base_model, "revision": model_info(base_model).sha}
    results = map(_read_json, scores)
    config["provenance"]["scores"] = [{key: result[key] for key in ("corpus", "split", "f1")} for result in results]
    target.mkdir(parents=True, exist_ok=True)
    save_file({key: weight.half() for key, weight in weights.items()}, target / WEIGHTS)
    (target / MANIFEST).write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n", encoding="utf-8")
