"""The one-stage grounder of Yang et al. (FA-VG): YOLOv3's head on image features joined with the phrase."""

import importlib
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import box_convert, roi_align
from transformers import AutoModel, PreTrainedModel

from .grounder_base import Grounder, GrounderOutput, Regions
from .grounder_configs import OneStageGrounderConfig

# Widths and heights in a 416-pixel square, three for each of the strides 32, 16 and 8.
ANCHORS = ((352, 294), (369, 169), (209, 263), (204, 132), (124, 205), (82, 121), (137, 71), (55, 58), (29, 26))
BOX_LOSS_WEIGHT = 5


def timm_model(name: str, **options: Any) -> Any:
    """timm is imported on use, so that checkpoints with the other grounder load without it."""
    timm = importlib.import_module("timm")
    if ":" in name or not timm.is_model(name):
        raise ValueError(f"{name!r} is not a timm architecture; examples: darknet53, resnet18, resnet152")
    return timm.create_model(name, **options)


def conv_block(in_size: int, out_size: int, kernel: int) -> nn.Module:
    conv = nn.Conv2d(in_size, out_size, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_size), nn.ReLU())


def cell_corners(side: int, device: torch.device) -> Tensor:
    """[2,side,side]: the x and y of each cell's top left corner, in cells."""
    steps = torch.arange(side, device=device, dtype=torch.float32)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


def spatial_features(side: int, device: torch.device) -> Tensor:
    """[8,side,side]: each cell's two corners and centre in -1..1, and its size."""
    corner = cell_corners(side, device) * 2 / side - 1
    return torch.cat([corner, corner + 2 / side, corner + 1 / side, torch.full_like(corner, 1 / side)])


def candidate_table(sides: list[int], device: torch.device) -> Tensor:
    """[P,6]: each candidate's cell x and y, grid side, anchor width and height, and anchor number."""
    rows = []
    for number, (width, height) in enumerate(ANCHORS):
        side = sides[number // 3]
        cells = cell_corners(side, device).flatten(1).T
        rows.append(
            torch.cat([cells, cells.new_tensor([side, width / 416, height / 416, number]).expand(side**2, 4)], 1)
        )
    return torch.cat(rows)


def yolo_loss(raw: Tensor, table: Tensor, gold: Tensor) -> Tensor:
    """Softmax over all candidates for the best-shaped anchor at the gold centre, and MSE of the offsets there."""
    gold = box_convert(gold, "xyxy", "cxcywh")
    centre, size = gold[:, :2].clamp(0, 1 - 1e-6), gold[:, 2:].clamp(min=1e-4)
    overlap = torch.minimum(size[:, None], table[:, 3:5]).prod(-1)  # [Q,P]
    shape_iou = overlap / (size.prod(-1, keepdim=True) + table[:, 3:5].prod(-1) - overlap)
    in_cell = ((centre[:, None] * table[:, 2:3]).floor() == table[:, :2]).all(-1)
    positive = (shape_iou * in_cell).argmax(1)
    chosen, row = raw[torch.arange(len(raw), device=raw.device), positive], table[positive]
    predicted = torch.cat([chosen[:, :2].sigmoid(), chosen[:, 2:4]], 1)
    wanted = torch.cat([centre * row[:, 2:3] - row[:, :2], (size / row[:, 3:5]).log()], 1)
    return F.cross_entropy(raw[..., 4], positive) + BOX_LOSS_WEIGHT * (predicted - wanted).square().sum(1).mean()


class PhraseNorm(nn.BatchNorm1d):
    """Batch norm that takes its running statistics for a batch of one phrase, which has no spread of its own."""

    def forward(self, phrases: Tensor) -> Tensor:
        learns = self.training and len(phrases) > 1
        return F.batch_norm(phrases, self.running_mean, self.running_var, self.weight, self.bias, learns)


class OneStageGrounder(Grounder):
    config_class = OneStageGrounderConfig

    def __init__(self, config: OneStageGrounderConfig, phrase_encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        width = config.width
        self.backbone = timm_model(config.backbone, features_only=True, out_indices=(-3, -2, -1))
        self.lateral = nn.ModuleList(conv_block(size, width, 1) for size in self.backbone.feature_info.channels()[::-1])
        self.phrase_encoder = phrase_encoder or AutoModel.from_config(config.phrase_config, trust_remote_code=False)
        self.phrase_mapping = nn.Sequential(
            *(nn.Linear(self.phrase_encoder.config.hidden_size, width), PhraseNorm(width), nn.ReLU(), nn.Dropout(0.1)),
            *(nn.Linear(width, width), PhraseNorm(width), nn.ReLU()),
        )
        self.heads = nn.ModuleList(
            nn.Sequential(
                *(conv_block(2 * width + 8, width, 1), conv_block(width, width, 3), conv_block(width, width, 1)),
                *(conv_block(width, width // 2, 1), nn.Conv2d(width // 2, 3 * 5, 1)),
            )
            for _ in range(3)
        )
        self.crop_backbone = timm_model(config.crop_backbone, num_classes=0) if config.crop_backbone else None
        self.post_init()

    def train(self, mode: bool = True) -> "OneStageGrounder":
        super().train(mode)
        self.phrase_encoder.eval()
        return self

    @property
    def region_size(self) -> int:
        return 3 * self.config.width if self.crop_backbone is None else self.crop_backbone.num_features

    def encode_images(self, pixel_values: Tensor) -> list[Tensor]:
        """A feature pyramid, coarsest first, each [I,width,side,side]."""
        pyramid: list[Tensor] = []
        for lateral, features in zip(self.lateral, self.backbone(pixel_values)[::-1], strict=True):
            level = lateral(features)
            pyramid.append(level + F.interpolate(pyramid[-1], scale_factor=2) if pyramid else level)
        return [F.normalize(level, dim=1) for level in pyramid]

    @torch.no_grad()
    def encode_phrases(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        output = self.phrase_encoder(input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True)
        return torch.stack([layer[:, 0] for layer in output.hidden_states[-4:]]).mean(0)

    def locate(
        self,
        maps: list[Tensor],
        phrases: Tensor,
        image_index: Tensor,
        gold_boxes: Tensor | None = None,
        gold_mask: Tensor | None = None,
    ) -> GrounderOutput:
        phrases, outputs = F.normalize(self.phrase_mapping(phrases), dim=1), []
        for head, level in zip(self.heads, maps, strict=True):
            side = level.shape[-1]
            spatial = spatial_features(side, level.device).to(level.dtype).expand(len(phrases), -1, -1, -1)
            joined = torch.cat([level[image_index], phrases[..., None, None].expand(-1, -1, side, side), spatial], 1)
            outputs.append(head(joined).unflatten(1, (3, 5)).permute(0, 1, 3, 4, 2).flatten(1, 3))
        raw = torch.cat(outputs, 1).float()  # [Q,P,5]: tx, ty, tw, th, confidence
        table = candidate_table([level.shape[-1] for level in maps], raw.device)
        centres = (table[:, :2] + raw[..., :2].sigmoid()) / table[:, 2:3]
        boxes = box_convert(
            torch.cat([centres, table[:, 3:5] * raw[..., 2:4].clamp(max=6).exp()], -1), "cxcywh", "xyxy"
        )
        # The loss has one positive a phrase, so it takes the first gold box.
        loss = None if gold_boxes is None else yolo_loss(raw, table, gold_boxes[:, 0])
        return GrounderOutput(loss=loss, boxes=boxes, scores=raw[..., 4].softmax(1))

    def region_features(self, pixel_values: Tensor, maps: list[Tensor], regions: Regions) -> Tensor:
        boxes = regions.boxes.flatten(0, 1)

        def crop(source: Tensor, size: int) -> Tensor:
            return roi_align(source.float(), [boxes * source.shape[-1]], size, aligned=True).to(source.dtype)

        if self.crop_backbone is None:
            features = torch.cat([crop(level, 1).flatten(1) for level in maps], 1) * self.config.width**0.5
        else:
            features = self.crop_backbone(crop(pixel_values, self.config.crop_size))
        return features.unflatten(0, regions.candidates.shape)
