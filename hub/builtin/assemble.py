"""Joins the package's trained weights with their base models from the Hub, into a checkpoint in the cache."""

import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download
from huggingface_hub.utils import HFValidationError, validate_repo_id
from safetensors.torch import load_file
from transformers import (
    AutoModel,
    AutoTokenizer,
    OwlViTForObjectDetection,
    PreTrainedTokenizerBase,
    PreTrainedTokenizerFast,
    SiglipModel,
)

from ...modeling.base_classes import check_choice
from ...modeling.configuration_mner import MnerConfig
from ...modeling.grounders.grounder_configs import OwlViTGrounderConfig
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.linker.linker_config import LinkerConfig
from ...modeling.linker.modeling_linker import Linker
from ...modeling.modeling_mner import MnerModel
from ...processing.preprocessor import Preprocessor
from ..checkpoint_files import check_weights
from ..model_card import write_model_card
from ..quiet import quiet_loading
from ..storage import atomic, cache_folder, digest
from ..write_errors import failed_writes_explained
from .download import download

HERE = Path(__file__).parent
NAMES = ("base", "small", "large", "multilingual", "open")
DEFAULT = "auto"  # `base`, which hands posts in other languages to `multilingual`
OTHER_READERS = {"base": {"labels": "open"}, DEFAULT: {"labels": "open", "languages": "multilingual"}}
IMAGE_PARTS = ("grounder", "linker")
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
LORA_SCALE = 2  # lora_alpha / rank


def _manifest(name: str) -> dict[str, Any]:
    return json.loads((HERE / name / MANIFEST).read_text(encoding="utf-8"))


def _read(name: str) -> tuple[dict[str, Any], dict[str, torch.Tensor], Path]:
    """A part's manifest, its trained weights, and the folder of its base model."""
    manifest = _manifest(name)
    download(name, [base := manifest["base_model"]])
    folder = Path(hf_hub_download(base["repo"], "config.json", revision=base["revision"])).parent
    return manifest, {key: weight.float() for key, weight in load_file(HERE / name / WEIGHTS).items()}, folder


def _pretrained(model_class: Any, folder: Path, manifest: dict[str, Any]) -> Any:
    model = model_class.from_pretrained(folder, dtype=torch.float32)
    model.config.name_or_path = manifest["base_model"]["repo"]  # the folder's path would be saved in checkpoints
    return model


@quiet_loading()
def builtin_grounder() -> tuple[OwlViTGrounder, PreTrainedTokenizerBase]:
    """OWL-ViT with this project's heads, and its tokenizer."""
    manifest, heads, base = _read("grounder")
    detector = _pretrained(OwlViTForObjectDetection, base, manifest)
    grounder = OwlViTGrounder(OwlViTGrounderConfig(detector_config=detector.config, **manifest["config"]), detector)
    grounder.load_state_dict(heads, strict=False)
    return grounder, AutoTokenizer.from_pretrained(base)


@quiet_loading()
def builtin_linker() -> tuple[Linker, PreTrainedTokenizerBase]:
    """This project's linker with SigLIP, and SigLIP's tokenizer in the form that needs no sentencepiece."""
    manifest, trained, base = _read("linker")
    matcher = _pretrained(SiglipModel, base, manifest)
    linker = Linker(LinkerConfig(matcher_config=matcher.config, **manifest["config"]), matcher)
    linker.load_state_dict(trained, strict=False)
    return linker, PreTrainedTokenizerFast.from_pretrained(base)


def _with_updates(model: MnerModel, trained: dict[str, torch.Tensor]) -> MnerModel:
    from peft import LoraConfig, get_peft_model  # it takes a second to import, and is needed once

    ranks = {key.removesuffix(".lora_A.weight"): len(weight) for key, weight in trained.items() if ".lora_A." in key}
    rank = max(ranks.values())
    adapted = get_peft_model(model, LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=list(ranks)))
    named = {re.sub(r"(lora_[AB])\.", r"\1.default.", key): weight for key, weight in trained.items()}
    report = model.load_state_dict(named, strict=False)
    if odd := report.unexpected_keys + [key for key in report.missing_keys if not key.startswith("encoder.")]:
        raise ValueError(f"the built-in weights do not fit their model at {odd[0]}; install mner again")
    return adapted.merge_and_unload()


def _assemble(name: str, reader: str, images: bool, folder: Path) -> None:
    manifest, trained, base = _read(reader)
    encoder = _pretrained(AutoModel, base, manifest)
    model = MnerModel(MnerConfig(encoder_config=encoder.config, **manifest["config"]), encoder)
    model = _with_updates(model, trained)
    model.config.other_readers = OTHER_READERS.get(name, {})
    processor = Preprocessor(AutoTokenizer.from_pretrained(base), **manifest["processor"])
    if images:
        (grounder, phrases), (linker, names) = builtin_grounder(), builtin_linker()
        model.set_grounder(grounder)
        model.set_linker(linker)
        model.config.box_threshold = linker.config.box_threshold
        processor.set_grounder_tokenizer(phrases)
        processor.set_matcher_tokenizer(names)
        processor.follow(model.config)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    write_model_card(folder, model.config, processor)


def builtin(name: str = "base", images: bool = True) -> str:
    """The folder of a built-in model. The first call downloads its base models and builds it.

    Args:
        name: `base`, `small`, `large`, `multilingual`, `open`, or the default pipeline's `auto`.
        images: with False, the model has no image parts, takes no image, and is a 1.4 GB smaller download.
    """
    check_choice("the built-in model", name, (DEFAULT, *NAMES))
    parts = ["base" if name == DEFAULT else name, *(IMAGE_PARTS if images else ())]
    contents = [(HERE / part / file).read_bytes() for part in parts for file in (MANIFEST, WEIGHTS)]
    folder = cache_folder("builtin") / f"{name}-{digest(version('mner'), *contents)}"
    if not folder.exists():
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                download(name, [_manifest(part)["base_model"] for part in parts])
                no_room = failed_writes_explained(f"make room in {folder.parent}, or set HF_HOME to another disk")
                with no_room, atomic(folder) as draft, quiet_loading(), torch.random.fork_rng(devices=[]):
                    _assemble(name, parts[0], images, draft)
    return str(folder)


def names_a_builtin(model: str) -> bool:
    return model in (DEFAULT, *NAMES) and not Path(model, "config.json").is_file()


def resolve_model(model: str, images: bool = True) -> str:
    """A built-in model's folder for its name, and any other folder or Hub id as it is."""
    if names_a_builtin(model):
        return builtin(model, images)
    path = Path(model)
    if path.exists() and not (path / "config.json").is_file():
        raise FileNotFoundError(f"{model} is no checkpoint: it has no config.json")
    check_weights(path)
    if not path.exists():
        try:
            validate_repo_id(model)
        except HFValidationError:
            raise FileNotFoundError(
                f"the model {model} is not {DEFAULT}, {', '.join(NAMES)}, a folder or a Hub id"
            ) from None
    return model
