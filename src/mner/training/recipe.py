"""A recipe: flat YAML of run, model and `TrainingArguments` settings, each of which a flag can override."""

import difflib
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import torch
import yaml
from pydantic import PositiveInt, TypeAdapter, ValidationError
from transformers import PreTrainedConfig, TrainingArguments

from ..data.corpora.conventions import Marks, marks_of
from ..data.text_files import read_lines
from ..hub.migrations import migrate_recipe
from ..modeling.configuration_mner import MnerConfig

logger = logging.getLogger(__name__)


@dataclass
class RunSettings:
    """The settings that are neither the model's nor the Trainer's. docs/training.md explains each."""

    task: Literal["ner", "open", "linking", "grounding"] = "ner"
    corpus: str | list[str] = "own"
    data_dir: str | None = None
    images_dir: str | None = None
    allow_missing_images: bool = False
    max_train_posts: PositiveInt | None = None
    posts_from: dict[str, PositiveInt] = field(default_factory=dict)
    sample_seed: int = 0
    max_dev_posts: PositiveInt | None = None
    dev_share: float = 0.1
    ignore_handles_in: list[str] = field(default_factory=list)
    ignore_misc_in: list[str] = field(default_factory=list)
    dev_corpus: list[str] = field(default_factory=list)
    keep_out: list[str] = field(default_factory=list)
    restyle: float = 0.0
    picture_text: int = 0

    init_from: str | None = None
    encoder: str = "FacebookAI/roberta-base"
    encoder_dropout: float | None = None
    queries: dict[str, str] = field(default_factory=dict)
    query_style: str = "annotation"
    visual_prompts: dict[str, str] = field(default_factory=dict)
    ground_with_queries: bool = False
    max_length: int = 256
    keep_urls: bool = False
    particles: dict[Literal["leading", "trailing"], str] | None = None
    running_text: bool = True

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
    cues: list[str] | None = None
    known_logos: str | None = None

    grounder: str | None = None
    image_size: int | None = None
    nms_iou: float | None = None
    detector: str = "google/owlvit-base-patch32"
    backbone: str = "darknet53.c2ns_in1k"
    crop_backbone: str | None = None
    phrase_encoder: str = "google-bert/bert-base-uncased"
    grounder_width: int = 512
    phrases_per_image: PositiveInt | None = None
    augment: bool = True
    cache_dir: str | None = None
    picture_backend: str = "torch"


def _hints(cls: Any) -> dict[str, Any]:
    return {item.name: item.type for item in fields(cls) if item.init}


_DERIVED = (
    "encoder_config",
    "grounder_config",
    "linker_config",
    "region_size",
    "provenance",
    "format_version",
    "other_readers",
)
SECTIONS = {
    "run": _hints(RunSettings),
    "model": {
        name: hint for name, hint in _hints(MnerConfig).items() if name not in (*_hints(PreTrainedConfig), *_DERIVED)
    },
    "trainer": _hints(TrainingArguments) | {"resume_from_checkpoint": bool | str | None},
}
HINTS = SECTIONS["run"] | SECTIONS["model"] | SECTIONS["trainer"]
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

    @property
    def wants_best(self) -> bool:
        """False where the recipe asks for the last weights, whatever they score."""
        return self.trainer.get("load_best_model_at_end", True)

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
    short = Path(name).as_posix().removesuffix(".yaml")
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


def parse_flag(name: str, text: str) -> Any:
    """A flag's value, read as YAML unless the setting takes only text."""
    try:
        return text if HINTS.get(name, str) in (str, str | None) and text != "null" else yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(f"--{name}: cannot read {text!r}: {error}") from error


def _checked(name: str, value: Any, origin: str) -> Any:
    if name not in HINTS:
        close = difflib.get_close_matches(str(name).lower(), HINTS)
        raise ValueError(f"{origin}: unknown setting {name!r}" + (f"; did you mean {close[0]}?" if close else ""))
    value = "no" if value is False and name.endswith("_strategy") else value  # YAML reads `no` as false
    adapter = TypeAdapter(HINTS[name], config={"arbitrary_types_allowed": True})
    try:
        return adapter.validate_python(str(value) if isinstance(value, Path) else value)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda one: len(one["loc"]))  # of a union, the kind that came closest
        advice = "; put it in quotes" * (fault["type"] == "string_type")
        raise ValueError(f"{origin}: {name}: {fault['msg']}, got {fault['input']!r}{advice}") from None


def load_recipe(name: str | Path, overrides: Mapping[str, Any] | None = None) -> Recipe:
    path, overrides = recipe_path(name), dict(overrides or {})
    settings = migrate_recipe(_read_yaml(path) | overrides)
    given = {key: _checked(key, settings[key], "the flags" if key in overrides else str(path)) for key in settings}
    run, model, trainer = ({key: given[key] for key in given if key in hints} for hints in SECTIONS.values())
    return Recipe(path.stem, RunSettings(**run), model, trainer, given)
