"""The one module that a checkpoint's auto_map points at, so that all its classes load as one package."""

from .pipeline_mner import PortablePipeline as MnerPipeline
from .configuration_mner import MnerConfig
from .grounder_configs import OneStageGrounderConfig, OwlViTGrounderConfig
from .grounder_one_stage import OneStageGrounder
from .grounder_owlvit import OwlViTGrounder
from .modeling_mner import MnerModel
from .processing_mner import MnerProcessor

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
