"""Pictures to a grounder's square input, and its boxes back to the picture."""

from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor
from torchvision.transforms.functional import normalize, pil_to_tensor

from .grounder_configs import Colour, GrounderConfig
from .images import Picture


class ImageSettings(NamedTuple):
    """What the processor must know of a grounder. Its config has the same fields."""

    image_size: int
    letterbox: bool
    pixel_mean: Colour
    pixel_std: Colour
    max_phrase_tokens: int

    @classmethod
    def of(cls, config: GrounderConfig) -> "ImageSettings":
        return cls(*(getattr(config, name) for name in cls._fields))


class Frame(NamedTuple):
    """Where a picture of `size` pixels lies in the square, in fractions of the square."""

    size: tuple[int, int]
    offset: tuple[float, float] = (0.0, 0.0)
    extent: tuple[float, float] = (1.0, 1.0)

    def to_square(self, boxes: Tensor) -> Tensor:
        size, offset, extent = (boxes.new_tensor(pair * 2) for pair in self)
        return boxes / size * extent + offset

    def to_picture(self, boxes: Tensor) -> Tensor:
        """Whole pixels inside the picture, at least one wide and high."""
        size, offset, extent = (boxes.new_tensor(pair * 2) for pair in self)
        pixels = (((boxes - offset) / extent).clamp(0, 1) * size).round()
        low = torch.minimum(pixels[..., :2], size[:2] - 1)
        return torch.cat([low, torch.maximum(pixels[..., 2:], low + 1)], dim=-1).long()


def fit_square(picture: Picture, config: GrounderConfig | ImageSettings) -> tuple[Image.Image, Frame]:
    """Stretches the picture to the grounder's square, or letterboxes it on the mean colour."""
    side = config.image_size
    if not config.letterbox:
        return picture.image.resize((side, side), Image.Resampling.BICUBIC), Frame(picture.size)
    width, height = (max(1, round(length * side / max(picture.size))) for length in picture.size)
    left, top = (side - width) // 2, (side - height) // 2
    square = Image.new("RGB", (side, side), tuple(round(255 * channel) for channel in config.pixel_mean))
    square.paste(picture.image.resize((width, height), Image.Resampling.BICUBIC), (left, top))
    return square, Frame(picture.size, (left / side, top / side), (width / side, height / side))


def to_pixel_values(square: Image.Image, config: GrounderConfig | ImageSettings) -> Tensor:
    """[3,S,S]"""
    return normalize(pil_to_tensor(square) / 255, list(config.pixel_mean), list(config.pixel_std))
