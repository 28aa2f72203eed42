"""The large encoders on ONNX Runtime. Labels, phrases and heads, a small part, stay in torch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...modeling.modeling_mner import MnerModel
from ...perception.encoders import Encoders, torch_encoders
from ...processing.preprocessor import Preprocessor
from .onnx_graphs import Graph, Method, export


def _no_regions(config: Any, rows: int) -> dict[str, Tensor]:
    if not config.fusion:
        return {}
    mask = torch.zeros(rows, len(config.entity_types), config.num_regions, dtype=torch.bool)
    return {"region_features": torch.zeros(*mask.shape, config.region_size), "region_mask": mask}


def _export_text(model: MnerModel, processor: Preprocessor, path: Path) -> None:
    """A fixed-type model's queries are part of its graph. An open model's label vectors are an input."""
    labels = list("abcdefg") if model.is_open else None
    batch = dict(processor(["a b c d e", "a b", "c"], labels=labels)) | _no_regions(model.config, 3)
    queries = [batch.pop(name) for name in ("query_ids", "query_mask") if name in batch]
    model.eval()  # drops query states cached in inference mode, which cannot be traced
    read = {"conditions": model.query_conditions(*queries)} if queries else {}
    batch, fixed = (batch | read, {}) if model.is_open else (batch, read)
    axes = {name: (0,) if name.startswith(("region", "cond")) else (0, batch[name].ndim - 1) for name in batch}

    def span_scores(*tensors: Tensor) -> Tensor:
        return model(**dict(zip(batch, tensors, strict=True)), **fixed).span_scores

    export(Method(model, span_scores), batch, axes, path)


def _exporter(owner: nn.Module, method: Callable[..., Any], name: str, example: Tensor) -> Callable[[Path], None]:
    return partial(export, Method(owner, method), {name: example}, {name: (0,)} if len(example) > 1 else {})


def onnx_graphs(model: MnerModel, processor: Preprocessor, int8: bool) -> dict[str, Graph]:
    """One for each part that the model has. Nothing is exported before use."""
    config, grounder, linker = model.config, model.grounder, model.linker
    shape = (config.encoding, config.reader, config.cross_type_attention, config.span_score, config.max_span_width)
    settings = (shape, config.num_regions, processor.running_text, model.is_open or processor.queries)
    text_side = nn.ModuleList([model.encoder, model.encoding, model.reader])
    parts: dict[str, Any] = {"text": (text_side, settings, partial(_export_text, model, processor))}
    if grounder is not None:
        side = grounder.config.image_size
        write = _exporter(grounder, grounder.encode_images, "pixel_values", torch.zeros(1, 3, side, side))
        parts["image"] = (grounder, side, write)
    if linker is not None:
        side, matcher = linker.config.crop_size, linker.matcher
        write = _exporter(linker, linker.encode_crops, "pixel_values", torch.zeros(2, 3, side, side))
        parts["crops"] = (matcher.vision_model, side, write)
        ids = torch.ones(2, matcher.config.text_config.max_position_embeddings, dtype=torch.long)
        parts["names"] = (matcher.text_model, None, _exporter(linker, linker.encode_names, "input_ids", ids))
    shipped = Path(model.name_or_path) / "onnx"
    return {kind: Graph(kind, weights, key, write, int8, shipped) for kind, (weights, key, write) in parts.items()}


def onnx_encoders(model: MnerModel, graphs: dict[str, Graph]) -> Encoders:
    def text(batch: dict[str, Tensor], threshold: float) -> Tensor:
        inputs: dict[str, Any] = _no_regions(model.config, len(batch["word_mask"])) | batch
        if model.is_open:
            inputs["conditions"] = model.query_conditions(batch["query_ids"], batch["query_mask"])
        return graphs["text"](**inputs)[0]

    def singly(kind: str, pixels: Tensor) -> list[Tensor]:
        """In int8 a batch shares one scale, so a picture's boxes would depend on its neighbours."""
        each = [graphs[kind](pixel_values=one) for one in pixels.split(1)]
        return [torch.cat(level) for level in zip(*each, strict=True)]

    return replace(
        torch_encoders(model),
        arithmetic="onnx-int8" if graphs["text"].int8 else "onnx",
        text=text,
        grounder=partial(singly, "image"),
        crops=lambda pixels: singly("crops", pixels)[0],
        names=lambda ids: graphs["names"](input_ids=ids)[0],
    )
