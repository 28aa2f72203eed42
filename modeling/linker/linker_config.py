"""The settings of a linker."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig, SiglipConfig
from transformers.configuration_utils import SubConfigSpec

from ...hub.quiet import quiet_loading
from ..base_classes import PortableConfig


class LinkerConfig(PortableConfig):
    """`features` names the network's inputs in order, so that a stored linker outlives the addition of a cue."""

    model_type = "mner-linker"
    sub_configs_defaults = {"matcher_config": SubConfigSpec(SiglipConfig)}

    matcher_config: dict | PreTrainedConfig | None = None
    features: list[str | None] = field(default_factory=list)
    members: int = 8
    member_size: int = 32
    region_size: int = 768
    tuner_size: int = 0  # of its `RegionTuner`; 0 for none
    cohort_size: int = 128
    crop_size: int = 160
    max_crops: int = 3
    crop_threshold: float = 0.02  # a crop is scored only if some box would be at least this likely without it
    logo_floor: float = -10.0  # for names that the text lacks, the log score from which a logo's crop is scored
    known_names: list[str] = field(default_factory=list)  # well-known logos; their vectors begin the cohort
    name_features: list[str] = field(default_factory=list)  # the inputs of the namer; with none there is no namer
    name_threshold: float = 0.35  # the namer's score from which a picture name is returned
    listed_threshold: float = 0.4  # the same for a catalogue's name
    example_threshold: float = 0.2  # and for one with examples
    matches_examples: bool = False  # whether it has an `ExampleMatcher`
    # A span that the reader scores above the first becomes an entity, if a box for it scores above the second.
    doubt_threshold: float | None = None
    proof_threshold: float = 0.6
    box_threshold: float = 0.3  # for a model that is given this linker
    cues: list[str] = field(default_factory=lambda: ["people", "text", "looks"])

    def __post_init__(self, **kwargs: Any) -> None:
        with quiet_loading():  # SigLIP's config warns of two tokens outside its vocabulary, which it never uses
            super().__post_init__(**kwargs)
