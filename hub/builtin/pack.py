"""Turns a finished run into the compact form that the package carries."""

import json
import shutil
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import PreTrainedConfig

from ...modeling.configuration_mner import MnerConfig
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.linker.modeling_linker import Linker
from .assemble import MANIFEST, WEIGHTS

ADAPTER_FOLDER, ADAPTER_WEIGHTS = "adapter", "adapter_model.safetensors"
MAX_BYTES = {"grounder": 4_000_000, "linker": 3_000_000, "multilingual": 20_000_000, "large": 20_000_000}
PARTS = {"grounder": OwlViTGrounder.HEADS, "linker": Linker.TRAINED}
BASE_FILES = (
    *("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("vocab.json", "vocab.txt", "merges.txt"),
)


def _read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def _own_settings(stored: dict[str, Any]) -> dict[str, Any]:
    skipped = {*PreTrainedConfig.__dataclass_fields__, "auto_map", "custom_pipelines", "model_type"}
    return {key: value for key, value in stored.items() if key not in skipped and not key.endswith(("_config", "_id"))}


def _base_model(provenance: dict[str, Any], target: Path) -> dict[str, Any]:
    """At the revision that the run recorded. One that began with a built-in model may have none, and has that one's."""
    repo, revision = provenance["base_model"], provenance.get("base_revision")
    for manifest in [*target.glob(MANIFEST), *sorted(target.parent.glob(f"*/{MANIFEST}"))]:
        pinned = _read_json(manifest)["base_model"]
        if pinned["repo"] == repo and revision in (None, pinned["revision"]):
            return pinned
    if revision is None:
        raise ValueError(f"the run recorded no revision of its base model {repo}; train from a model on the Hub")
    folder = Path(snapshot_download(repo, revision=revision, allow_patterns=list(BASE_FILES)))
    sizes = {name: (folder / name).stat().st_size for name in BASE_FILES if (folder / name).exists()}
    return {"repo": repo, "revision": revision, "files": sizes}


def _weights_under(path: Path, prefixes: tuple[str, ...]) -> dict[str, Tensor]:
    with safe_open(path, "pt") as stored:
        return {key: stored.get_tensor(key) for key in list(stored.keys()) if key.startswith(prefixes)}


def pack(run: Path, target: Path, scores: list[Path], share: float = 1.0) -> None:
    """Packs what `target` is named for: a grounder's heads, a linker, or a LoRA run's updates and reader.

    `run` may hold a whole model. `scores` are results for the model card. With a `share` under 1, the run's weights
    are averaged with those in `target`, which it must have started from, so that less of what they knew is lost.
    """
    stored, manifest = _read_json(run / "config.json"), dict[str, Any]()
    if target.name in PARTS:
        prefix = f"{target.name}." if stored["model_type"] == MnerConfig.model_type else ""
        stored = stored[f"{target.name}_config"] if prefix else stored
        found = _weights_under(run / "model.safetensors", tuple(prefix + part for part in PARTS[target.name]))
        weights = {key.removeprefix(prefix): weight for key, weight in found.items()}
    else:
        weights = load_file(run / ADAPTER_FOLDER / ADAPTER_WEIGHTS)
        weights = {key.removeprefix("base_model.model."): weight for key, weight in weights.items()}
        processor = _read_json(run / "processor_config.json")
        manifest["processor"] = {key: processor[key] for key in processor.keys() - {"auto_map", "processor_class"}}
    if (size := 2 * sum(weight.numel() for weight in weights.values())) > (limit := MAX_BYTES.get(target.name, 10**7)):
        raise ValueError(f"the trained weights take {size:,} bytes in float16, and the limit is {limit:,}")
    config = _own_settings(stored)
    manifest |= {"config": config, "base_model": _base_model(config["provenance"], target)}
    results = map(_read_json, scores)
    config["provenance"]["scores"] = [{key: result[key] for key in ("corpus", "split", "f1")} for result in results]
    if share < 1:
        earlier = load_file(target / WEIGHTS)
        weights = {key: earlier[key].float().lerp(weight.float(), share) for key, weight in weights.items()}
        config["provenance"] |= {"share_of_run": share, "dev": {}}  # its dev figures are of other weights
    target.mkdir(parents=True, exist_ok=True)
    save_file({key: weight.half() for key, weight in weights.items()}, target / WEIGHTS)
    (target / MANIFEST).write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    shutil.copymode(target / MANIFEST, target / WEIGHTS)
