"""Find the named entities in a post and show where they are in its image.

Importing the package registers its Auto classes and the `multimodal-ner` task with transformers.
"""

from importlib.metadata import version
from typing import Any

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .drawing.render import render
from .hub.builtin.assemble import DEFAULT, builtin
from .hub.transformers_hooks import BuiltOnUse
from .inference.installed_pipeline import MnerPipeline
from .inference.processing_mner import MnerProcessor
from .modeling.configuration_mner import TASK, MnerConfig
from .modeling.modeling_mner import GROUNDERS, MnerModel
from .processing.media.images import frame_at

__version__ = version("mner")
__all__ = [
    "MnerConfig",
    "MnerModel",
    "MnerPipeline",
    "MnerProcessor",
    "SpanF1",
    "builtin",
    "frame_at",
    "render",
    "train",
]

for _model in (MnerModel, *GROUNDERS.values()):
    AutoConfig.register(_model.config_class.model_type, _model.config_class, exist_ok=True)
    AutoModel.register(_model.config_class, _model, exist_ok=True)
AutoProcessor.register(MnerConfig, MnerProcessor, exist_ok=True)
PIPELINE_REGISTRY.register_pipeline(
    TASK, MnerPipeline, pt_model=AutoModel, default={"model": BuiltOnUse(lambda: builtin(DEFAULT))}, type="multimodal"
)


def __getattr__(name: str) -> Any:
    """The training names load on first use, since their libraries take seconds to import."""
    if name == "train":
        from .training.run import train

        return train
    if name == "SpanF1":
        from .evaluation.metrics import SpanF1

        return SpanF1
    raise AttributeError(f"module 'mner' has no attribute {name!r}")
