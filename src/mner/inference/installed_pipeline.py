"""The pipeline with what only the installed package has: backends, compilation and the model card."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import pipeline

from ..hub.builtin.assemble import resolve_model
from ..hub.model_card import write_model_card
from ..hub.storage import atomic
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import TASK
from .pipeline_mner import PortablePipeline

BACKENDS = ("torch", "onnx", "onnx-int8")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in a clone of mner, run: pip install ".[{extra}]"'
        raise ModuleNotFoundError(f"{error.name} is not installed; {advice}", name=error.name) from error


class MnerPipeline(PortablePipeline):
    """Adds `backend` (torch, onnx or onnx-int8) and `compile` (torch.compile on the encoders)."""

    def __init__(self, model: Any, backend: str = "torch", compile: bool = False, **kwargs: Any) -> None:
        check_choice("backend", backend, BACKENDS)
        if backend != "torch":
            if (
                compile
                or kwargs.get("device") not in (None, -1, "cpu", torch.device("cpu"))
                or model.dtype != torch.float32
            ):
                raise ValueError(
                    f"backend {backend} runs a float32 model on the CPU; leave out device, dtype and compile"
                )
            kwargs["device"] = "cpu"
        super().__init__(model, **kwargs)
        self.backend = backend
        if compile:
            self.model.encoder.compile(dynamic=True)
            if self.model.grounder is not None:
                self.model.grounder.encode_images = torch.compile(self.model.grounder.encode_images)
        if backend != "torch":
            self._use_onnx(int8=backend == "onnx-int8")

    def _use_onnx(self, int8: bool) -> None:
        with needs_extra("onnx"):
            from .onnx_backend import ONNX_FOLDER, OnnxRegionFinder, OnnxSpanFinder
        shipped = Path(self.model.name_or_path) / ONNX_FOLDER
        self.span_finder = OnnxSpanFinder(self.model, self.processor, int8, shipped)
        if self.model.grounder is not None:
            self.region_finder = OnnxRegionFinder(self.model.grounder, self.processor.grounder_tokenizer, int8, shipped)

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, **kwargs)
        write_model_card(Path(save_directory), self.model.config, self.processor)

    def export(self, folder: Path) -> None:
        """Saves the checkpoint with this backend's graphs in it, so that loading it exports nothing."""
        if folder.exists() and any(folder.iterdir()):
            raise FileExistsError(f"{folder} is not empty; choose a new folder")
        graphs: list[Any] = [self.span_finder, self.region_finder] if self.backend != "torch" else []
        with atomic(folder.resolve()) as draft:
            self.save_pretrained(draft)
            for finder in filter(None, graphs):
                (draft / "onnx").mkdir(exist_ok=True)
                shutil.copy(finder.path, draft / "onnx")


def load_pipeline(model: str = "base", **options: Any) -> MnerPipeline:
    """`model` is a built-in model's name, a folder or a Hub id. Options that are None keep their defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    return pipeline(TASK, model=resolve_model(model), pipeline_class=MnerPipeline, **given)
