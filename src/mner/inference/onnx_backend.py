"""The text and image passes on ONNX Runtime, exported on first use."""

import logging
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from filelock import FileLock
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from ..hub.remote_code import remote_sources
from ..hub.storage import atomic, cache_folder, digest, weights_digest
from ..modeling.encodings.text_encodings import QueryConditions
from ..processing.boxes.pixels import to_pixel_values
from ..processing.processing_mner import MnerProcessor
from ..processing.boxes.region_finder import PreparedImage, RegionFinder
from ..processing.span_finder import SpanFinder

logger = logging.getLogger(__name__)
ONNX_FOLDER = "onnx"


class TextGraph(nn.Module):
    """The model with its queries read once and for all."""

    def __init__(self, model: Any, names: list[str], conditions: QueryConditions | None) -> None:
        super().__init__()
        self.model, self.names, self.conditions = model, names, conditions

    def forward(self, tensors: list[Tensor]) -> Tensor:
        return self.model(**dict(zip(self.names, tensors, strict=True)), conditions=self.conditions).span_scores


class ImageGraph(nn.Module):
    def __init__(self, grounder: Any) -> None:
        super().__init__()
        self.grounder = grounder

    def forward(self, pixel_values: Tensor) -> list[Tensor]:
        return self.grounder.encode_images(pixel_values)


def _export(graph: nn.Module, example: Any, path: Path, **options: Any) -> None:
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False), torch.no_grad():
        torch.onnx.export(graph.eval(), (example,), path, external_data=False, verbose=False, **options)


def _quantize(source: Path, target: Path, keeps_narrowing: bool) -> None:
    graph = onnx.load(source)
    del graph.graph.value_info[:]  # the exporter's shapes clash with those that the quantiser infers
    narrowing = {
        weight.name for weight in graph.graph.initializer if len(weight.dims) == 2 and weight.dims[0] > weight.dims[1]
    }
    kept = [node.name for node in graph.graph.node if keeps_narrowing and narrowing.intersection(node.input)]
    # Seven-bit weights cannot overflow the 16-bit sums of CPUs without VNNI.
    quantize_dynamic(
        graph,
        target,
        ["MatMul"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
        nodes_to_exclude=kept,
    )


def _graph_file(stem: str, int8: bool, shipped: Path, export: Callable[[Path], None]) -> Path:
    """The graph from the checkpoint's own onnx folder if it is there, and otherwise from the cache."""
    name = f"{stem}{'-int8' if int8 else ''}.onnx"
    if (shipped / name).exists():
        return shipped / name
    path = cache_folder("onnx") / name
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with atomic(path) as draft:
                if int8:
                    # The layers that end a vision transformer's feed-forward blocks lose most in int8, and stay float.
                    _quantize(_graph_file(stem, False, shipped, export), draft, stem.startswith("image"))
                else:
                    logger.warning(f"Exporting to ONNX, once: {path}")
                    export(draft)
    return path


def _session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle workers must not spin: torch and the other session need the same cores between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _identity(module: Any, *settings: object) -> str:
    return digest(weights_digest(module.state_dict()), sorted(remote_sources().items()), *settings)


class OnnxSpanFinder(SpanFinder):
    def __init__(self, model: Any, processor: MnerProcessor, int8: bool, shipped: Path) -> None:
        super().__init__(model, processor)
        text_side = nn.ModuleList([model.encoder, model.encoding, model.reader])
        config = model.config
        shape = (config.encoding, config.reader, config.cross_type_attention, config.span_score, config.max_span_width)
        stem = "text-" + _identity(text_side, processor.queries, shape, config.num_regions)
        self.path = _graph_file(stem, int8, shipped, self._export)
        self.session = _session(self.path)
        self.names = [graph_input.name for graph_input in self.session.get_inputs()]

    def _no_regions(self, rows: int) -> dict[str, Tensor]:
        config = self.model.config
        if not config.fusion:
            return {}
        mask = torch.zeros(rows, len(config.entity_types), config.num_regions, dtype=torch.bool)
        return {"region_features": torch.zeros(*mask.shape, config.region_size), "region_mask": mask}

    def _export(self, path: Path) -> None:
        with torch.inference_mode(False), torch.no_grad():
            batch = dict(self.processor(["a b c d e", "a b", "c"])) | self._no_regions(3)
            queries = [batch.pop(name) for name in ("query_ids", "query_mask") if name in batch]
            self.model.eval()  # drops query states cached in inference mode, which cannot be traced
            conditions = self.model.query_conditions(*queries) if queries else None
        free = torch.export.Dim.DYNAMIC
        shapes = [{0: free} if name.startswith("region") else {0: free, t.ndim - 1: free} for name, t in batch.items()]
        graph = TextGraph(self.model, list(batch), conditions)
        _export(graph, list(batch.values()), path, input_names=list(batch), dynamic_shapes=(shapes,))

    def score(self, batch: dict[str, Tensor], threshold: float) -> Tensor:
        batch = self._no_regions(len(batch["word_mask"])) | batch
        return torch.from_numpy(self.session.run(None, {name: batch[name].numpy() for name in self.names})[0])


class OnnxRegionFinder(RegionFinder):
    """The image pass runs on ONNX Runtime. Phrases and heads, a small part of the work, stay in torch."""

    def __init__(self, grounder: Any, tokenizer: Any, int8: bool, shipped: Path) -> None:
        super().__init__(grounder, tokenizer)
        self.int8, self.shipped = int8, shipped

    def _export(self, path: Path) -> None:
        with torch.inference_mode(False):
            pixels = torch.zeros(1, 3, self.grounder.config.image_size, self.grounder.config.image_size)
        _export(ImageGraph(self.grounder), pixels, path, input_names=["pixel_values"])

    @cached_property
    def path(self) -> Path:
        stem = "image-" + _identity(self.grounder, self.grounder.config.image_size)
        return _graph_file(stem, self.int8, self.shipped, self._export)

    @cached_property
    def session(self) -> Any:
        return _session(self.path)

    def image_pass(self, prepared: PreparedImage) -> list[Tensor]:
        pixels = to_pixel_values(prepared.square, self.grounder.config)[None].numpy()
        return [torch.from_numpy(level) for level in self.session.run(None, {"pixel_values": pixels})]
