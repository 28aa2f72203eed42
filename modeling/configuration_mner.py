"""The settings of a model, as stored in a checkpoint's config.json."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ..hub.transformers_hooks import InstalledTask
from .base_classes import PortableConfig, check_choice
from .grounders.grounder_configs import GrounderConfig, OneStageGrounderConfig, OwlViTGrounderConfig
from .linker.linker_config import LinkerConfig

TASK = "multimodal-ner"
MAX_TYPES = 256
GROUNDER_CONFIGS = {config.model_type: config for config in (OwlViTGrounderConfig, OneStageGrounderConfig)}
CHOICES = {
    "encoding": ("shared", "joint"),
    "reader": ("mrc-mner", "multi-ner", "open"),
    "cross_type_attention": ("softmax", "raw", "none"),
    "heads": ("shared", "per-type"),
    "match_head": ("mlp", "linear"),
    "span_candidates": ("all", "predicted"),
    "span_score": ("mean", "min"),
}


class GrounderSpec(SubConfigSpec):
    """Resolves the grounder's config without the Auto registry, which remote code does not fill."""

    def get_config_class(self, model_type: str | None = None) -> type[GrounderConfig]:
        check_choice("the grounder's model_type", model_type, GROUNDER_CONFIGS)
        return GROUNDER_CONFIGS[str(model_type)]


class MnerConfig(PortableConfig):
    """An encoder, an encoding, a reader, and perhaps a grounder and a linker. docs/training.md explains each field."""

    model_type = "mner"
    sub_configs_defaults = {
        "encoder_config": SubConfigSpec(AutoConfig, model_type="roberta"),
        "grounder_config": GrounderSpec(AutoConfig, model_type=OwlViTGrounderConfig.model_type, optional=True),
        "linker_config": SubConfigSpec(LinkerConfig, optional=True),
    }

    encoder_config: dict | PreTrainedConfig | None = None
    grounder_config: dict | PreTrainedConfig | None = None
    linker_config: dict | PreTrainedConfig | None = None
    entity_types: list[str] = field(default_factory=lambda: ["PER", "LOC", "ORG", "MISC"])

    encoding: str = "shared"
    case_embedding: bool = False
    place_embedding: bool = False
    reader: str = "mrc-mner"
    reader_size: int = 256
    dropout: float = 0.1
    fusion: bool = False
    num_regions: int = 4
    region_size: int = 768
    region_weights_estimation: bool = True
    existence_detection: bool = True
    cross_type_attention: str = "softmax"

    heads: str = "shared"
    match_head: str = "mlp"
    match_size: int = 128
    match_dropout: float = 0.0
    max_span_width: int = 12
    width_embedding: bool = True

    span_candidates: str = "all"
    boundary_loss_weight: float = 1.0
    match_loss_weight: float = 1.0
    existence_loss_weight: float = 0.05
    region_loss_weight: float = 0.17

    span_score: str = "mean"
    threshold: float = 0.5
    box_threshold: float = 0.15
    nested: bool = False
    handles: bool = True
    retweets: bool = True
    returned_types: list[str] | None = None  # the default of the call option `entity_types`
    # The built-in models that read in this one's place: a call with `labels`, and posts in other `languages`.
    other_readers: dict[str, str] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        for name, accepted in CHOICES.items():
            check_choice(name, getattr(self, name), accepted)
        for name in ("reader_size", "match_size", "max_span_width", "num_regions"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, got {getattr(self, name)}")
        if self.reader == "open" and (self.fusion or self.encoding != "shared"):
            raise ValueError("the open reader needs the shared encoding, and has no fusion")
        count = len(self.entity_types)
        if not 1 <= count <= MAX_TYPES:
            raise ValueError(f"a model has 1 to {MAX_TYPES} entity types, got {count}")
        if len(set(self.entity_types)) < count:
            raise ValueError(f"entity_types names a type twice: {self.entity_types}")

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        # With the package installed, its pipeline runs, not the checkpoint's copy, and no trust flag is needed.
        if not cls.__module__.startswith("transformers_modules."):
            config_dict = config_dict | {"custom_pipelines": InstalledTask(config_dict.get("custom_pipelines", {}))}
        return super().from_dict(config_dict, **kwargs)
