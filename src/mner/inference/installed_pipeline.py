"""The pipeline with what only the installed package has: backends, compilation, `open` on demand, and the card."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import pipeline

from ..hub.builtin.assemble import builtin, builtin_name, resolve_model
from ..hub.model_card import write_model_card
from ..hub.storage import atomic
from ..hub.upload import upload
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import TASK
from ..modeling.modeling_mner import MnerModel
from ..processing.boxes.cue_box_finder import CueBoxFinder
from ..processing.posts import Post
from ..processing.span_finder import SpanFinder
from .pipeline_mner import PortablePipeline
from .script_notice import ScriptNotice

BACKENDS = ("torch", "onnx", "onnx-int8")
ENGLISH_MODELS = ("base", "small", "large", "open")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in a clone of mner, run: pip install ".[{extra}]"'
        raise ModuleNotFoundError(f"{error.name} is not installed; {advice}", name=error.name) from error


class MnerPipeline(PortablePipeline):
    """What `pipeline("multimodal-ner")` returns.

    Args:
        backend: `torch`, `onnx` or `onnx-int8`.
        compile: run the encoders through `torch.compile`.
        kwargs: as for any pipeline, and any call option, to make it the default.
    """

    def __init__(self, model: MnerModel, backend: str = "torch", compile: bool = False, **kwargs: Any) -> None:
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
        self.backend, self.compiles, self.builtin = backend, compile, builtin_name(model.name_or_path)
        self.graphs: list[Any] = []
        self.script_notice = ScriptNotice(self.builtin in ENGLISH_MODELS)
        super().__init__(model, **kwargs)
        if compile:
            self.model.encoder.compile(dynamic=True)
            if self.model.grounder is not None:
                self.model.grounder.encode_images = torch.compile(self.model.grounder.encode_images)
        if backend != "torch" and self.box_finder is not None:
            from .onnx_backend import OnnxLooks, OnnxRegionFinder

            self.region_finder = regions = OnnxRegionFinder(self.box_finder.regions, *self._onnx_settings)
            self.graphs.append(regions.graph)
            if isinstance(self.box_finder, CueBoxFinder):
                self.box_finder.looks = looks = OnnxLooks(self.box_finder.looks, *self._onnx_settings)
                self.graphs += [looks.crop_graph, looks.name_graph]

    @property
    def _onnx_settings(self) -> tuple[bool, Path]:
        return self.backend == "onnx-int8", Path(self.model.name_or_path) / "onnx"

    def _make_span_finder(self) -> SpanFinder:
        if self.backend == "torch":
            return super()._make_span_finder()
        with needs_extra("onnx"):
            from .onnx_backend import OnnxSpanFinder
        finder = OnnxSpanFinder(self.model, self.processor, *self._onnx_settings)
        self.graphs.append(finder.graph)
        finder.graph.session  # noqa: B018  (a first call should not have to wait for it)
        return finder

    def check_takes_labels(self) -> None:
        if self.builtin != "base":
            super().check_takes_labels()

    @cached_property
    def _open(self) -> "MnerPipeline":
        """It only reads the text; this model's own image parts give the boxes."""
        same = {"backend": self.backend, "compile": self.compiles, "device": self.device, "dtype": self.dtype}
        return load_pipeline(builtin("open", images=False), **same)

    def is_ready(self, posts: Sequence[Post], **options: Any) -> bool:
        """False when tagging these posts would first have to load a model."""
        if self.builtin != "base" or "_open" in vars(self):
            return True
        return self.options(**options).labels is None and all(post.labels is None for post in posts)

    def _reader_of_labels(self) -> SpanFinder:
        return self._open.span_finder if self.builtin == "base" else super()._reader_of_labels()

    def _notice(self, texts: list[str]) -> None:
        self.script_notice(texts)

    def save_pretrained(self, save_directory: str | Path, **kwargs: Any) -> None:
        """Saves the model, the processor, the code and a card, with this pipeline's options as the defaults."""
        super().save_pretrained(save_directory, **kwargs)
        write_model_card(Path(save_directory), self.model.config, self.processor)

    def export(self, folder: Path) -> None:
        """Saves the checkpoint with this backend's graphs in it, so that loading it exports nothing."""
        if folder.exists() and any(folder.iterdir()):
            raise FileExistsError(f"{folder} is not empty; choose a new folder")
        with atomic(folder.resolve()) as draft:
            self.save_pretrained(draft)
            for graph in self.graphs:
                (draft / "onnx").mkdir(exist_ok=True)
                shutil.copy(graph.path, draft / "onnx")

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = True,
        token: str | None = None,
        revision: str | None = None,
        **commit: Any,
    ) -> Any:
        """Uploads what `save_pretrained` writes, privately unless `private=False`. `commit` goes to `upload_folder`."""
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder, **{key: commit.pop(key) for key in {"max_shard_size"} & commit.keys()})
            commit.pop("tags", None)
            return upload(Path(folder), repo_id, private, token, revision, **commit)


def load_pipeline(model: str = "base", images: bool = True, **options: Any) -> MnerPipeline:
    """`model` is a built-in model's name, a folder or a Hub id. Options that are None keep their defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    return pipeline(TASK, model=resolve_model(model, images), pipeline_class=MnerPipeline, **given)
