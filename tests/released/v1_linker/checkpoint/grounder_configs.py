"""The settings of the two grounders."""

from typing import Any, ClassVar

from transformers import AutoConfig, OwlViTConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .base_classes import PortableConfig

Colour = tuple[float, float, float]


class GrounderConfig(PortableConfig):
    """`nms_iou` is the overlap above which the weaker of two regions is dropped; 1 keeps them all."""

    letterbox: ClassVar[bool]
    pixel_mean: ClassVar[Colour]
    pixel_std: ClassVar[Colour]
    max_phrase_tokens: ClassVar[int]

    image_size: int = 256
    nms_iou: float = 0.5

    def __post_init__(self, **kwargs: Any) -> None:
        self.check_image_size()
        super().__post_init__(**kwargs)

    def check_image_size(self) -> None:
        if self.image_size < 32 or self.image_size % 32:
            raise ValueError(f"image_size must be a positive multiple of 32, got {self.image_size}")


class OwlViTGrounderConfig(GrounderConfig):
    model_type = "mner-owlvit"
    sub_configs_defaults = {"detector_config": OwlViTConfig}
    letterbox = False
    pixel_mean = (0.48145466, 0.4578275, 0.40821073)
    pixel_std = (0.26862954, 0.26130258, 0.27577711)
    max_phrase_tokens = 16

    detector_config: dict | PreTrainedConfig | None = None
    image_size: int = 768


class OneStageGrounderConfig(GrounderConfig):
    """Both backbones are timm architectures. Without `crop_backbone`, regions are pooled from the feature map."""

    model_type = "mner-one-stage"
    sub_configs_defaults = {"phrase_config": SubConfigSpec(AutoConfig, model_type="bert")}
    letterbox = True
    pixel_mean = (0.485, 0.456, 0.406)
    pixel_std = (0.229, 0.224, 0.225)
    max_phrase_tokens = 64

    phrase_config: dict | PreTrainedConfig | None = None
    backbone: str = "darknet53"
    width: int = 512
    crop_backbone: str | None = None
    crop_size: int = 224
