"""The settings of a linker."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig, SiglipConfig
from transformers.configuration_utils import SubConfigSpec

from .quiet import quiet_loading
from .base_classes import PortableConfig

CUES = ("prior", "people", "text", "looks")


class LinkerConfig(PortableConfig):
    """`features` names the network's inputs in order, so that a stored linker outlives the addition of a cue."""

    model_type = "mner-linker"
    sub_configs_defaults = {"matcher_config": SubConfigSpec(SiglipConfig)}

    matcher_config: dict | PreTrainedConfig | None = None
    features: list[str] = field(default_factory=list)
    members: int = 8
    member_size: int = 32
    prior_size: int = 2**15
    cohort_size: int = 128
    crop_size: int = 160
    max_crops: int = 3
    crop_threshold: float = 0.02  # a crop is scored only if some box would be at least this likely without it
    cues: list[str] = field(default_factory=lambda: list(CUES))

    def __post_init__(self, **kwargs: Any) -> None:
        with quiet_loading():  # SigLIP's config warns of two tokens outside its vocabulary, which it never uses
            super().__post_init__(**kwargs)
