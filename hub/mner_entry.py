"""The one module that a checkpoint's auto_map points at, so that all its classes load as one package."""

from ..inference.pipeline_mner import PortablePipeline as MnerPipeline
from ..inference.processing_mner import MnerProcessor
from ..modeling.configuration_mner import MnerConfig
from ..modeling.grounders.grounder_configs import OneStageGrounderConfig, OwlViTGrounderConfig
from ..modeling.grounders.grounder_one_stage import OneStageGrounder
from ..modeling.grounders.grounder_owlvit import OwlViTGrounder
from ..modeling.modeling_mner import MnerModel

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
