"""The passes through the large encoders, on ONNX Runtime. Labels, phrases and heads, a small part, stay in torch."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..modeling.modeling_mner import MnerModel
from ..processing.boxes.region_finder import PreparedImage, RegionFinder
from ..processing.cues.looks import Looks
from ..processing.media.pixels import to_pixel_values
from ..processing.processing_mner import MnerProcessor
from ..processing.span_finder import SpanFinder
from .onnx_graphs import Graph, Method, export


class OnnxSpanFinder(SpanFinder):
    """A fixed-type model's queries are part of its graph. An open model's label vectors are an input."""

    processor: MnerProcessor

    def __init__(self, model: MnerModel, processor: MnerProcessor, int8: bool, shipped: Path) -> None:
        super().__init__(model, processor)
        config = model.config
        shape = (config.encoding, config.reader, config.cross_type_attention, config.span_score, config.max_span_width)
        settings = (shape, config.num_regions, processor.running_text, model.is_open or processor.queries)
        text_side = nn.ModuleList([model.encoder, model.encoding, model.reader])
        self.graph = Graph("text", text_side, settings, int8, shipped, self._export)

    def _no_regions(self, rows: int) -> dict[str, Tensor]:
        config = self.model.config
        if not config.fusion:
            return {}
        mask = torch.zeros(rows, len(config.entity_types), config.num_regions, dtype=torch.bool)
        return {"region_features": torch.zeros(*mask.shape, config.region_size), "region_mask": mask}

    def _export(self, path: Path) -> None:
        labels = list("abcdefg") if self.model.is_open else None
        batch = dict(self.processor(["a b c d e", "a b", "c"], labels=labels)) | self._no_regions(3)
        queries = [batch.pop(name) for name in ("query_ids", "query_mask") if name in batch]
        self.model.eval()  # drops query states cached in inference mode, which cannot be traced
        read = {"conditions": self.model.query_conditions(*queries)} if queries else {}
        batch, fixed = (batch | read, {}) if self.model.is_open else (batch, read)
        axes = {name: (0,) if name.startswith(("region", "cond")) else (0, batch[name].ndim - 1) for name in batch}

        def span_scores(*tensors: Tensor) -> Tensor:
            return self.model(**dict(zip(batch, tensors, strict=True)), **fixed).span_scores

        export(Method(self.model, span_scores), batch, axes, path)

    def score(self, batch: dict[str, Tensor], threshold: float) -> Tensor:
        inputs: dict[str, Any] = self._no_regions(len(batch["word_mask"])) | batch
        if self.model.is_open:
            inputs["conditions"] = self.model.query_conditions(batch["query_ids"], batch["query_mask"])
        return self.graph(**inputs)[0]


class OnnxRegionFinder(RegionFinder):
    def __init__(self, plain: RegionFinder, int8: bool, shipped: Path) -> None:
        super().__init__(plain.grounder, plain.tokenizer, plain.reads_text)
        self.graph = Graph("image", self.grounder, self.grounder.config.image_size, int8, shipped, self._export)

    def _export(self, path: Path) -> None:
        pixels = torch.zeros(1, 3, self.grounder.config.image_size, self.grounder.config.image_size)
        export(Method(self.grounder, self.grounder.encode_images), {"pixel_values": pixels}, {}, path)

    def image_pass(self, prepared: PreparedImage) -> list[Tensor]:
        return self.graph(pixel_values=to_pixel_values(prepared.square, self.grounder.config)[None])


class OnnxLooks(Looks):
    def __init__(self, plain: Looks, int8: bool, shipped: Path) -> None:
        super().__init__(plain.linker, plain.tokenizer)
        matcher, size = self.linker.matcher, self.linker.config.crop_size
        self.crop_graph = Graph("crops", matcher.vision_model, size, int8, shipped, self._export_crops)
        self.name_graph = Graph("names", matcher.text_model, None, int8, shipped, self._export_names)

    def _export_crops(self, path: Path) -> None:
        pixels = torch.zeros(2, 3, self.linker.config.crop_size, self.linker.config.crop_size)
        export(Method(self.linker, self.linker.encode_crops), {"pixel_values": pixels}, {"pixel_values": (0,)}, path)

    def _export_names(self, path: Path) -> None:
        ids = torch.ones(2, self.linker.matcher.config.text_config.max_position_embeddings, dtype=torch.long)
        export(Method(self.linker, self.linker.encode_names), {"input_ids": ids}, {"input_ids": (0,)}, path)

    def crop_pass(self, pixel_values: Tensor) -> Tensor:
        return self.crop_graph(pixel_values=pixel_values)[0]

    def name_pass(self, input_ids: Tensor) -> Tensor:
        return self.name_graph(input_ids=input_ids)[0]
