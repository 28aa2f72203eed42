"""The one module that a checkpoint's auto_map points at, so that all its classes load as one package."""

from ..modeling.configuration_mner import MnerConfig
from ..modeling.grounder_configs import OneStageGrounderConfig, OwlViTGrounderConfig
from ..modeling.grounder_one_stage import OneStageGrounder
from ..modeling.grounder_owlvit import OwlViTGrounder
from ..modeling.modeling_mner import MnerModel
from ..processing.processing_mner import MnerProcessor
from .pipeline_mner import MnerPipeline

__all__ = [
    "MnerConfig",
    "MnerModel",
    "MnerPipeline",
    "MnerProcessor",
    "OneStageGrounder",
    "OneStageGrounderConfig",
    "OwlViTGrounder",
    "OwlViTGrounderConfig",
]
