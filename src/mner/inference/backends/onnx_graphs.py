"""Exports a module to ONNX once, and opens it. A graph is named by its weights, its settings and `GRAPH_VERSION`."""

import logging
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from filelock import FileLock
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidGraph, InvalidProtobuf
from torch import Tensor, nn

from ...hub.storage import atomic, cache_folder, digest, weights_digest

logger = logging.getLogger(__name__)
GRAPH_VERSION = 4  # raise it when a change of the code changes what a graph computes
DAMAGED = (Fail, InvalidArgument, InvalidGraph, InvalidProtobuf)


class Method(nn.Module):
    """One function of a module, in the form that the exporter takes."""

    def __init__(self, owner: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, tensors: list[Tensor]) -> Any:
        return self.function(*tensors)


def export(method: Method, inputs: dict[str, Tensor], free_axes: Mapping[str, tuple[int, ...]], path: Path) -> None:
    shapes = [dict.fromkeys(free_axes.get(name, ()), torch.export.Dim.DYNAMIC) for name in inputs]
    logging.getLogger("onnxscript").setLevel(logging.ERROR)  # it warns of each constant that it leaves unfolded
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            method.eval(),
            (list(inputs.values()),),
            path,
            input_names=list(inputs),
            dynamic_shapes=(shapes,),
            external_data=False,
            verbose=False,
        )


def _open(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle workers must not spin: torch and the other sessions need the same cores between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    slower = ["SkipLayerNormFusion"]  # than the two steps that it joins
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)


class Graph:
    """From the checkpoint's own onnx folder if it is there, or else from the cache. Nothing is done before use."""

    def __init__(
        self, kind: str, weights: nn.Module, settings: object, write: Callable[[Path], None], int8: bool, shipped: Path
    ) -> None:
        self.kind, self.weights, self.settings = kind, weights, settings
        self.int8, self.shipped, self.write = int8, shipped, write

    def _build(self, path: Path) -> None:
        with atomic(path) as draft, torch.inference_mode(False), torch.no_grad():
            logger.warning(f"Exporting to ONNX, once: {path}")
            self.write(draft)

    @cached_property
    def path(self) -> Path:
        identity = digest(weights_digest(self.weights.state_dict()), self.settings, GRAPH_VERSION)
        name = f"{self.kind}-{identity}{'-int8' if self.int8 else ''}.onnx"
        if (self.shipped / name).exists():
            return self.shipped / name
        path = cache_folder("onnx") / name
        with FileLock(f"{path}.lock"):
            if not path.exists():
                self._build(path)
        return path

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        path = self.path
        try:
            return _open(path)
        except DAMAGED as error:
            if path.parent == self.shipped:
                raise OSError(f"{path} is cut short or damaged; delete it, and it is exported again") from error
        self._build(path)
        return _open(path)

    def __call__(self, **inputs: Tensor) -> list[Tensor]:
        feed = {wanted.name: inputs[wanted.name].numpy() for wanted in self.session.get_inputs()}
        return [torch.from_numpy(output) for output in self.session.run(None, feed)]
