"""Joins the package's trained weights with their base models from the Hub, into a checkpoint in the cache."""

import json
import logging
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub.utils import HFValidationError, validate_repo_id
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer, OwlViTForObjectDetection

from ...modeling.base_classes import check_choice
from ...modeling.configuration_mner import MnerConfig
from ...modeling.grounders.grounder_configs import OwlViTGrounderConfig
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.modeling_mner import MnerModel
from ...processing.processing_mner import MnerProcessor
from ..model_card import write_model_card
from ..quiet import quiet_loading
from ..storage import atomic, cache_folder, digest

logger = logging.getLogger(__name__)
HERE = Path(__file__).parent
NAMES = ("base", "small")
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
LORA_SCALE = 2  # lora_alpha / rank


def _read(name: str) -> tuple[dict[str, Any], dict[str, torch.Tensor]]:
    weights = {key: weight.float() for key, weight in load_file(HERE / name / WEIGHTS).items()}
    return json.loads((HERE / name / MANIFEST).read_text(encoding="utf-8")), weights


def builtin_grounder() -> tuple[OwlViTGrounder, Any]:
    """OWL-ViT with this project's heads, and its tokenizer."""
    manifest, heads = _read("grounder")
    with quiet_loading():
        detector = OwlViTForObjectDetection.from_pretrained(**manifest["base_model"], dtype=torch.float32)
    grounder = OwlViTGrounder(OwlViTGrounderConfig(detector_config=detector.config, **manifest["config"]), detector)
    grounder.load_state_dict(grounder.state_dict() | heads)
    return grounder, AutoTokenizer.from_pretrained(**manifest["base_model"])


def _assemble(name: str, folder: Path) -> None:
    manifest, trained = _read(name)
    encoder = AutoModel.from_pretrained(**manifest["base_model"], dtype=torch.float32)
    model = MnerModel(MnerConfig(encoder_config=encoder.config, **manifest["config"]), encoder)
    weights = {key: weight for key, weight in model.state_dict().items() if key.startswith("encoder.")}
    for layer in [key.removesuffix(".lora_A.weight") for key in trained if key.endswith(".lora_A.weight")]:
        update = trained.pop(f"{layer}.lora_B.weight") @ trained.pop(f"{layer}.lora_A.weight")
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + LORA_SCALE * update
    model.load_state_dict(weights | trained)
    processor = MnerProcessor(AutoTokenizer.from_pretrained(**manifest["base_model"]), **manifest["processor"])
    grounder, tokenizer = builtin_grounder()
    model.set_grounder(grounder)
    processor.set_grounder_tokenizer(tokenizer)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    write_model_card(folder, model.config, processor)


def builtin(name: str = "base") -> str:
    """The folder of a built-in model, `base` or `small`. The first call downloads its base models and builds it."""
    check_choice("the built-in model", name, NAMES)
    parts = [(HERE / part / file).read_bytes() for part in (name, "grounder") for file in (MANIFEST, WEIGHTS)]
    folder = cache_folder("builtin") / f"{name}-{digest(version('mner'), *parts)}"
    if not folder.exists():
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                logger.warning(f"Building the built-in model {name}, once: {folder}")
                with atomic(folder) as draft, quiet_loading(), torch.random.fork_rng(devices=[]):
                    _assemble(name, draft)
    return str(folder)


def resolve_model(model: str) -> str:
    """A built-in model's folder for its name, and any other folder or Hub id as it is."""
    if model in NAMES:
        return builtin(model)
    path = Path(model)
    if path.exists() and not (path / "config.json").is_file():
        raise FileNotFoundError(f"{model} is no checkpoint: it has no config.json")
    if not path.exists():
        try:
            validate_repo_id(model)
        except HFValidationError:
            raise FileNotFoundError(f"the model {model} is not {', '.join(NAMES)}, a folder or a Hub id") from None
    return model


class DefaultModel(dict[str, Any]):
    """The task's `default` entry. transformers reads it only when no model is given, and only then is `base` built."""

    def __init__(self) -> None:
        super().__init__(model=None)

    def __getitem__(self, key: str) -> tuple[str, None]:
        super().__getitem__(key)
        return builtin(), None
