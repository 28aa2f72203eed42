"""The pipeline with what only the installed package has: backends, other readers on demand, and the card."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import torch
from transformers import pipeline

from ..hub.builtin.assemble import DEFAULT, builtin, resolve_model
from ..hub.model_card import write_model_card
from ..hub.storage import atomic
from ..hub.upload import upload
from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import TASK
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import Encoders, torch_encoders
from ..processing.catalogues import Catalogue
from ..processing.posts import Post, as_post
from ..processing.preprocessor import Preprocessor
from .backends.disk_cache import cached
from .backends.vector_store import VectorStore
from .engine import Engine
from .languages import is_english
from .pipeline_mner import PortablePipeline
from .span_finder import SpanFinder

BACKENDS = ("torch", "onnx", "onnx-int8")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in a clone of mner, run: pip install ".[{extra}]"'
        raise ModuleNotFoundError(f"{error.name} is not installed; {advice}", name=error.name) from error


def encoders_on(
    backend: str, model: MnerModel, processor: Preprocessor, precision: torch.dtype | None = None
) -> tuple[Encoders, dict[str, Any]]:
    """A backend's encoders, and the ONNX graphs that they run."""
    check_choice("backend", backend, BACKENDS)
    if backend == "torch":
        return torch_encoders(model, precision), {}
    with needs_extra("onnx"):
        from .backends.onnx_backend import onnx_encoders, onnx_graphs
    graphs = onnx_graphs(model, processor, int8=backend == "onnx-int8")
    return onnx_encoders(model, graphs), graphs


class MnerPipeline(PortablePipeline):
    """What `pipeline("multimodal-ner")` returns.

    Args:
        backend: `torch`, `onnx` or `onnx-int8`.
        compile: run the encoders through `torch.compile`.
        picture_cache: a folder that keeps what each picture shows, for runs over the same pictures.
        kwargs: as for any pipeline, and any call option, to make it the default.
    """

    def __init__(
        self,
        model: MnerModel,
        backend: str = "torch",
        compile: bool = False,
        picture_cache: str | Path | None = None,
        **kwargs: Any,
    ) -> None:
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
        self.backend, self.compiles, self.picture_cache = backend, compile, picture_cache
        self._readers: dict[str, SpanFinder] = {}
        self._loading = Lock()
        super().__init__(model, **kwargs)
        if compile:
            self.model.encoder.compile(dynamic=True)
            if self.model.grounder is not None:
                self.model.grounder.encode_images = torch.compile(self.model.grounder.encode_images)

    def _make_engine(self, encoders: Encoders | None) -> Engine:
        chosen = (self.backend, self.model, self.processor, self.precision)
        encoders, self.graphs = (encoders, {}) if encoders else encoders_on(*chosen)
        if self.graphs:
            self.graphs["text"].session  # noqa: B018  (a first call should not have to wait for it)
        if self.picture_cache is not None:
            encoders = cached(encoders, self.model, self.picture_cache)
        encoders = replace(encoders, store=VectorStore(self.model, encoders.arithmetic))
        return Engine(self.model, self.processor, encoders, self._other_reader)

    def _read_catalogue(self, path: Path) -> Catalogue:
        from ..data.name_lists import read_catalogue  # the table readers are slow to import

        return read_catalogue(path)

    def check_takes_labels(self) -> None:
        if "labels" not in self.model.config.other_readers:
            super().check_takes_labels()

    def _other_name(self, post: Post, has_labels: bool) -> str | None:
        name = self.model.config.other_readers.get("labels" if has_labels else "languages")
        return name if name and (has_labels or not is_english(post.text)) else None

    def _other_reader(self, post: Post, has_labels: bool) -> SpanFinder | None:
        """It is loaded on first need, and only reads the text: this model's own image parts give the boxes."""
        if (name := self._other_name(post, has_labels)) is None:
            return None
        if name not in self._readers:
            same = {"backend": self.backend, "compile": self.compiles, "device": self.device, "dtype": self.dtype}
            with self._loading:
                self._readers[name] = (
                    self._readers.get(name) or load_pipeline(builtin(name, False), **same).engine.reader
                )
        return self._readers[name]

    def is_ready(self, posts: Iterable[Any], **options: Any) -> bool:
        """Whether these posts can be read without first loading another model."""
        chosen, given = self.options(**options), list(map(as_post, posts))
        names = {self._other_name(post, chosen.labels is not None or post.labels is not None) for post in given}
        names |= {self._other_name(post, False) for post in given if chosen.catalogue}
        return names <= {None, *self._readers}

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
            for graph in self.graphs.values():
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


def load_pipeline(model: str = DEFAULT, images: bool = True, **options: Any) -> MnerPipeline:
    """`model` is a built-in model's name, a folder or a Hub id. Options that are None keep their defaults."""
    given = {name: value for name, value in options.items() if value is not None}
    return pipeline(TASK, model=resolve_model(model, images), pipeline_class=MnerPipeline, **given)
