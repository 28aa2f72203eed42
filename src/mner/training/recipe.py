"""A recipe: flat YAML of run, model and `TrainingArguments` settings, each of which a flag can override."""

import difflib
import logging
import re
import types
import typing
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
import yaml
from transformers import PreTrainedConfig, TrainingArguments

from ..data.corpora.conventions import Marks, marks_of
from ..data.text_files import read_lines
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import MnerConfig

logger = logging.getLogger(__name__)


@dataclass
class RunSettings:
    """The settings that are neither the model's nor the Trainer's. docs/training.md explains each."""

    task: str = "ner"
    corpus: str | list[str] = "own"
    data_dir: str | None = None
    images_dir: str | None = None
    allow_missing_images: bool = False
    max_train_posts: int | None = None
    posts_from: dict[str, int] = field(default_factory=dict)
    sample_seed: int = 0
    max_dev_posts: int | None = None
    dev_share: float = 0.1
    ignore_handles_in: list[str] = field(default_factory=list)
    ignore_misc_in: list[str] = field(default_factory=list)
    dev_corpus: list[str] = field(default_factory=list)
    keep_out: list[str] = field(default_factory=list)
    restyle: float = 0.0

    init_from: str | None = None
    encoder: str = "FacebookAI/roberta-base"
    encoder_dropout: float | None = None
    queries: dict[str, str] = field(default_factory=dict)
    query_style: str = "annotation"
    visual_prompts: dict[str, str] = field(default_factory=dict)
    ground_with_queries: bool = False
    max_length: int = 256
    keep_urls: bool = False
    running_text: bool = False

    lora_rank: int = 0
    int8_training: bool = False
    head_learning_rate: float | None = None
    tune_thresholds: bool = True
    keep_types: bool = False
    rehearsal_posts: int = 300
    teacher: str | None = None
    teacher_backend: str = "torch"
    unlabelled: str | list[str] = "tweets_unlabelled"

    linker: str | None = None
    matcher: str = "google/siglip-base-patch16-224"
    prior_corpus: list[str] = field(default_factory=list)
    cues: list[str] | None = None

    grounder: str | None = None
    image_size: int | None = None
    nms_iou: float | None = None
    detector: str = "google/owlvit-base-patch32"
    backbone: str = "darknet53.c2ns_in1k"
    crop_backbone: str | None = None
    phrase_encoder: str = "google-bert/bert-base-uncased"
    grounder_width: int = 512
    phrases_per_image: int | None = None
    augment: bool = True
    cache_dir: str | None = None


def _hints(cls: Any) -> dict[str, Any]:
    return {item.name: item.type for item in fields(cls) if item.init}


_DERIVED = ("encoder_config", "grounder_config", "linker_config", "region_size", "provenance", "format_version")
SECTIONS = {
    "run": _hints(RunSettings),
    "model": {
        name: hint for name, hint in _hints(MnerConfig).items() if name not in (*_hints(PreTrainedConfig), *_DERIVED)
    },
    "trainer": _hints(TrainingArguments) | {"resume_from_checkpoint": bool | str | None},
}
TRAINER_DEFAULTS = {
    "per_device_train_batch_size": 16,
    "warmup_steps": 0.06,
    "weight_decay": 0.01,
    "eval_strategy": "epoch",
    "save_total_limit": 2,
    "logging_steps": 0.02,
    "report_to": "none",
    "disable_tqdm": False,
    "remove_unused_columns": False,
    "ddp_find_unused_parameters": True,
    "greater_is_better": True,
}


class OneDeviceArguments(TrainingArguments):
    """A process trains on one GPU: DataParallel would deal the queries out among several, as if they were posts."""

    @property
    def n_gpu(self) -> int:
        if (seen := super().n_gpu) > 1:
            logger.warning(
                f"Training on one of {seen} GPUs. To use them all: accelerate launch -m mner.scripts.train ..."
            )
            self._n_gpu = 1
        return self._n_gpu


@dataclass
class Recipe:
    name: str
    run: RunSettings
    model: dict[str, Any]
    trainer: dict[str, Any]
    given: dict[str, Any]  # every setting that the file or a flag named

    @property
    def corpora(self) -> list[str]:
        return list(self.passes)

    @property
    def passes(self) -> Counter[str]:
        """How often an epoch goes through each corpus: as often as it is listed."""
        return Counter([self.run.corpus] if isinstance(self.run.corpus, str) else self.run.corpus)

    def marks(self, corpus: str) -> Marks:
        marks = marks_of(corpus)
        return marks._replace(handles=False) if corpus in self.run.ignore_handles_in else marks

    def training_arguments(self, metric: str) -> TrainingArguments:
        if not self.trainer.get("output_dir"):
            raise ValueError("output_dir is not set; add --output_dir FOLDER")
        settings = TRAINER_DEFAULTS | {"use_cpu": not torch.accelerator.is_available()} | self.trainer
        settings.setdefault("save_strategy", settings["eval_strategy"])
        if "eval_steps" in settings:
            settings.setdefault("save_steps", settings["eval_steps"])
        keeps_best = "no" not in (settings["eval_strategy"], settings["save_strategy"])
        best = {"load_best_model_at_end": True, "metric_for_best_model": metric} if keeps_best else {}
        # The finished folder is uploaded by `train`. The Trainer would upload its parts, and save the token among them.
        return OneDeviceArguments(**best | settings | {"push_to_hub": False, "hub_token": None})


def recipe_path(name: str | Path) -> Path:
    """A file, or else the installed recipe of that name."""
    if Path(name).is_file():
        return Path(name)
    folder = Path(str(files("mner.recipes")))
    installed = {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.rglob("*.yaml"))}
    short = Path(name).as_posix().removeprefix("recipes/").removesuffix(".yaml")
    if short not in installed:
        raise FileNotFoundError(f"the recipe {name} is no file, and none of: {', '.join(installed)}")
    return installed[short]


def _read_yaml(path: Path) -> dict[str, Any]:
    text = "".join(read_lines(path))
    try:
        settings, tree = yaml.safe_load(text), yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {error}") from error
    if tree is None or not isinstance(settings, dict):
        raise ValueError(f"{path} must hold `setting: value` lines")
    seen = set()
    for key, _ in tree.value:
        if key.value in seen:
            raise ValueError(f"{path}, line {key.start_mark.line + 1}: {key.value} is set twice")
        seen.add(key.value)
    return settings


def _kinds(hint: Any) -> list[Any]:
    options = typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else (hint,)
    return [typing.get_origin(option) or option for option in options]


def parse_flag(name: str, text: str) -> Any:
    """A flag's value, read as YAML unless the setting takes it as plain text."""
    kinds = _kinds(next((hints[name] for hints in SECTIONS.values() if name in hints), str))
    is_structure = text[:1] in ("[", "{") and (list in kinds or dict in kinds)
    is_word = re.fullmatch("null|true|false", text, re.IGNORECASE) and (text == "null" or bool in kinds)
    if str in kinds and not is_structure and not is_word:
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"--{name}: cannot read {text!r}: {error}") from error


def _checked(name: str, value: Any, hint: Any, origin: str) -> Any:
    kinds = _kinds(hint)
    if isinstance(value, Path):
        value = str(value)
    if isinstance(value, str) and float in kinds and re.fullmatch(r"[\d.]+e[-+]?\d+", value, re.IGNORECASE):
        return float(value)  # YAML reads 1e-4 as text
    if value is False and name.endswith("_strategy"):
        return "no"  # and `no` as false
    if isinstance(value, list | dict) and name not in SECTIONS["trainer"]:
        items = [*value, *value.values()] if isinstance(value, dict) and hint != dict[str, int] else value
        if odd := [item for item in items if not isinstance(item, str)]:
            raise ValueError(f"{origin}: {name} holds {odd[0]!r}, which is not text; put it in quotes")
    if type(value) in kinds or (type(value) is int and float in kinds) or isinstance(hint, str):
        return value
    expected = " or ".join("null" if kind is types.NoneType else kind.__name__ for kind in kinds)
    raise ValueError(f"{origin}: {name} must be {expected}, got {value!r}")


def load_recipe(name: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    path, overrides = recipe_path(name), overrides or {}
    sections: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
    for key, value in (_read_yaml(path) | dict(overrides)).items():
        origin = "the flags" if key in overrides else str(path)
        section = next((section for section, hints in SECTIONS.items() if key in hints), None)
        if section is None:
            close = difflib.get_close_matches(str(key).lower(), [key for hints in SECTIONS.values() for key in hints])
            raise ValueError(f"{origin}: unknown setting {key!r}" + (f"; did you mean {close[0]}?" if close else ""))
        sections[section][key] = _checked(key, value, SECTIONS[section][key], origin)
    run = RunSettings(**sections["run"])
    check_choice("task", run.task, ("ner", "open", "linking", "grounding"))
    counts = {key: getattr(run, key) for key in ("max_train_posts", "max_dev_posts", "phrases_per_image")}
    for key, count in (counts | {f"posts_from {name}": count for name, count in run.posts_from.items()}).items():
        if count is not None and (not isinstance(count, int) or count < 1):
            raise ValueError(f"{key} must be at least 1, got {count}")
    given = {key: value for settings in sections.values() for key, value in settings.items()}
    return Recipe(path.stem, run, sections["model"], sections["trainer"], given)
