"""Pictures to the image models' square inputs, and boxes back to the picture."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple

import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torchvision.transforms.functional import normalize, pil_to_tensor

from ...modeling.grounders.grounder_configs import Colour, GrounderConfig
from ..entities import Box, Sighting
from .images import MOST_PIXELS_KEPT, Picture, load_image

MAX_SHORT_SIDE = 1280  # of the picture that is kept for reading and cropping
BLANK_RANGE = 4  # a picture whose every channel varies by no more than this shows nothing
CROP_MARGIN, FACE_MARGIN = 0.15, 0.15
GREY = (128, 128, 128)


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


@dataclass
class PreparedImage:
    square: Image.Image  # as the grounder sees it
    frame: Frame
    blank: bool
    picture: Image.Image  # in its own shape, for reading and cropping
    maps: Sequence[Tensor] | None = None  # the grounder's, where the model's own `forward` has made them
    time: float | None = None  # of a video's frame, in seconds
    duration: float | None = None

    def in_pixels(self, in_square: Box) -> Box:
        return Box(*self.frame.to_picture(torch.tensor(in_square, dtype=torch.float32)).tolist())

    def placed(self, sighting: Sighting) -> Sighting:
        return sighting._replace(box=self.in_pixels(sighting.box), time=self.time, duration=self.duration)


def prepare_image(source: Any, config: GrounderConfig | ImageSettings, reads_text: bool) -> PreparedImage:
    """Small print needs more pixels than the grounder does."""
    picture = load_image(source, max(config.image_size, MAX_SHORT_SIDE // 2) if reads_text else config.image_size)
    if picture.clip:  # the pipeline gives frames, so this is a corpus's row or a catalogue's example
        logging.getLogger(__name__).warning(f"the image {picture.clip.name} moves; only its first frame is used here")
    blank = all(high - low <= BLANK_RANGE for low, high in picture.image.getextrema())  # type: ignore[misc]
    square, frame = fit_square(picture, config)
    kept = picture.image if reads_text else square
    if (scale := min(MAX_SHORT_SIDE / min(kept.size), sqrt(MOST_PIXELS_KEPT / (kept.width * kept.height)))) < 1:
        width, height = (max(1, round(side * scale)) for side in kept.size)
        kept = kept.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=2)
    return PreparedImage(square, frame, blank, kept)


def crop_pixels(picture: Image.Image, box: Box, side: int, faces: Sequence[Box]) -> Tensor:
    """[3,side,side], without faces: a person's name that was taken for another type must not meet one either."""
    painted = picture.copy() if faces else picture
    for face in faces:
        ImageDraw.Draw(painted).rectangle(face.grown(FACE_MARGIN).scaled(*picture.size), GREY)
    region = box.grown(CROP_MARGIN).scaled(*picture.size)
    return pil_to_tensor(painted.resize((side, side), Image.Resampling.BICUBIC, region)) / 127.5 - 1
