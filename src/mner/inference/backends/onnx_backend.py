"""The large encoders on ONNX Runtime. Labels, phrases and heads, a small part, stay in torch."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...modeling.modeling_mner import MnerModel
from ...perception.encoders import Encoders, joined, torch_encoders
from ...perception.towers import Tower, in_int8, towers_of
from ...processing.preprocessor import Preprocessor
from .onnx_graphs import GRAPH_VERSION, Graph, Method, export
from .onnx_int8 import KERNELS, with_int8_encoder

# They show the int8 layers which of their input channels are large.
SAMPLE_POSTS = [
    "Maria Keller of Northwind Bank met the mayor of Lisbon on Tuesday, two days after the storm.",
    "RT @daily_sport: what a goal!!! Rovers win 3-1 at Park Lane #derby",
    "can't wait to see the new film tonight :) who's coming?",
    "BREAKING: UN Says Talks In Geneva Will Resume - World News",
    "El presidente llegó a Quito. 东京今天下雨了。",
]


def _no_regions(config: Any, rows: int) -> dict[str, Tensor]:
    if not config.fusion:
        return {}
    mask = torch.zeros(rows, len(config.entity_types), config.num_regions, dtype=torch.bool)
    return {"region_features": torch.zeros(*mask.shape, config.region_size), "region_mask": mask}


def _export_text(model: MnerModel, processor: Preprocessor, int8: bool, path: Path) -> None:
    """A fixed-type model's queries are part of its graph. An open model's label vectors are an input."""
    labels = list("abcdefg") if model.is_open else None
    batch = dict(processor(SAMPLE_POSTS, labels=labels))
    batch |= _no_regions(model.config, len(batch["word_mask"]))
    queries = [batch.pop(name) for name in ("query_ids", "query_mask") if name in batch]
    model.eval()  # drops query states cached in inference mode, which cannot be traced
    read = {"conditions": model.query_conditions(*queries)} if queries else {}
    batch, fixed = (batch | read, {}) if model.is_open else (batch, read)
    axes = {name: (0,) if name.startswith(("region", "cond")) else (0, batch[name].ndim - 1) for name in batch}
    if int8:
        model = with_int8_encoder(model)
        model(**batch, **fixed)

    def span_scores(*tensors: Tensor) -> Tensor:
        return model(**dict(zip(batch, tensors, strict=True)), **fixed).span_scores

    export(Method(model, span_scores), batch, axes, path)


def _export_tower(tower: Tower, example: Tensor, int8: bool, path: Path) -> None:
    owner = in_int8(tower, KERNELS) if int8 and tower.path else tower.owner
    free = () if example.is_floating_point() else (0, 1)
    export(Method(owner, getattr(owner, tower.method)), {"inputs": example}, {"inputs": free}, path)


def onnx_graphs(model: MnerModel, processor: Preprocessor, int8: bool) -> dict[str, Graph]:
    """One for each part that the model has. Nothing is exported before use."""
    config, grounder, linker, towers = model.config, model.grounder, model.linker, towers_of(model)
    shape = (config.encoding, config.reader, config.cross_type_attention, config.span_score, config.max_span_width)
    settings = (shape, config.num_regions, processor.running_text, model.is_open or processor.queries)
    text_side = nn.ModuleList([model.encoder, model.encoding, model.reader])
    parts: dict[str, Any] = {"text": (text_side, settings, partial(_export_text, model, processor, int8))}

    def add(kind: str, weights: nn.Module, example: Tensor) -> None:
        parts[kind] = (weights, tuple(example.shape), partial(_export_tower, towers[kind], example, int8))

    if grounder is not None:
        add("grounder", grounder, torch.zeros(1, 3, *[grounder.config.image_size] * 2))
    if linker is not None:
        add("crops", linker.matcher.vision_model, torch.zeros(1, 3, *[linker.config.crop_size] * 2))
        add("names", linker.matcher.text_model, towers["names"].sample())
    shipped = Path(model.name_or_path) / "onnx"
    return {kind: Graph(kind, weights, key, write, int8, shipped) for kind, (weights, key, write) in parts.items()}


def onnx_encoders(model: MnerModel, graphs: dict[str, Graph]) -> Encoders:
    def text(batch: dict[str, Tensor], threshold: float) -> Tensor:
        inputs: dict[str, Any] = _no_regions(model.config, len(batch["word_mask"])) | batch
        if model.is_open:
            inputs["conditions"] = model.query_conditions(batch["query_ids"], batch["query_mask"])
        return graphs["text"](**inputs)[0]

    def singly(kind: str, pixels: Tensor) -> list[Tensor]:
        return joined([graphs[kind](inputs=one) for one in pixels.split(1)])

    return replace(
        torch_encoders(model, torch.float32),
        arithmetic=f"onnx-int8-{GRAPH_VERSION}" if graphs["text"].int8 else "onnx",
        text=text,
        grounder=partial(singly, "grounder"),
        crops=lambda pixels: singly("crops", pixels)[0],
        names=lambda ids: graphs["names"](inputs=ids)[0],
    )
