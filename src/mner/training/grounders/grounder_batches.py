"""Images with their phrases and gold boxes, as batches for a grounder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torchvision import tv_tensors
from torchvision.transforms import v2

from ...data.corpora.rows import Row
from ...perception.perceiver import Perceiver
from ...processing.media.pixels import to_pixel_values

SIDE_WORDS = re.compile(r"\b(left|right)\b", re.IGNORECASE)


def augment(square: Image.Image, boxes: Tensor, fill: Sequence[float], may_flip: bool) -> tuple[Image.Image, Tensor]:
    """FA-VG's augmentation: a flip, brightness ±50%, rotation ±5°, shift and scale ±10%."""
    steps = [
        v2.RandomHorizontalFlip(0.5 * may_flip),
        v2.ColorJitter(brightness=0.5),
        v2.RandomAffine(
            5, (0.1, 0.1), (0.9, 1.1), interpolation=v2.InterpolationMode.BILINEAR, fill=[round(255 * c) for c in fill]
        ),
    ]
    in_pixels = tv_tensors.BoundingBoxes(boxes * square.width, format="XYXY", canvas_size=square.size)
    square, moved = v2.Compose(steps)(square, in_pixels)
    return square, moved.as_subclass(Tensor) / square.width


@dataclass
class GrounderCollator:
    """`frozen_images` takes cached feature maps in place of pixels, which rules augmentation out."""

    eyes: Perceiver
    embedded: dict[str, Tensor]
    frozen_images: bool
    augments: bool
    phrases_per_image: int | None

    def _phrases(self, row: Row) -> list[Row]:
        distinct = list({(item["phrase"], str(item["boxes"])): item for item in row["phrases"]}.values())
        return [distinct[at] for at in torch.randperm(len(distinct))[: self.phrases_per_image].tolist()]

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        config = self.eyes.grounder.config
        images, phrases, owners, gold = [], [], [], []
        for number, row in enumerate(rows):
            prepared, items = self.eyes.prepare(row["image"]), self._phrases(row)
            boxes = prepared.frame.to_square(torch.tensor([box for item in items for box in item["boxes"]])).clamp(0, 1)
            square = prepared.square
            if self.augments and not self.frozen_images:
                may_flip = not any(SIDE_WORDS.search(item["phrase"]) for item in items)
                square, boxes = augment(square, boxes, config.pixel_mean, may_flip)
            images.append(
                self.eyes.perceive([prepared])[0].maps[0][0].cpu()
                if self.frozen_images
                else to_pixel_values(square, config)
            )
            phrases += [self.embedded[item["phrase"]] for item in items]
            owners += [number] * len(items)
            gold += [part[torch.randperm(len(part))] for part in boxes.split([len(item["boxes"]) for item in items])]
        stacked = torch.stack(images)
        return ({"maps": [stacked]} if self.frozen_images else {"pixel_values": stacked}) | {
            "phrases": torch.stack(phrases),
            "image_index": torch.tensor(owners),
            "gold_boxes": pad_sequence(gold, batch_first=True),
            "gold_mask": pad_sequence([torch.ones(len(boxes), dtype=torch.bool) for boxes in gold], batch_first=True),
        }
