"""The spaCy component `mner`.

spaCy imports this module for every pipeline that it loads, so it imports the package only on first use.
"""

import base64
import json
import multiprocessing
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

if TYPE_CHECKING:
    from mner import MnerPipeline

SPAN_KEYS = ("score", "box", "box_score", "box_cue", "image_index", "source", "sightings")
LABELS_FILE, CATALOGUE_FILE = "spacy_labels.json", "spacy_catalogue.json"
LOADING_OPTIONS = ("backend", "device")  # the others go with each call, and stay out of a saved checkpoint
FORKED = (
    "this process was forked from one that had loaded a model, and would hang on that one's threads. Leave out "
    'n_process, as one process uses every core, or first call multiprocessing.set_start_method("spawn")'
)
_loaded_in = set[int]()  # process ids; a forked process inherits its parent's


def _without_dollars(labels: object) -> str:
    return json.dumps(labels, sort_keys=True).replace("$", "")


def _data_uri(example: Any) -> str:
    from mner.processing.media.images import read_bytes

    return "data:image/*;base64," + base64.b64encode(read_bytes(example)).decode()


class MnerComponent:
    """Reads `doc.text` and `doc._.image`. Sets `doc.ents` or a span group, with `SPAN_KEYS` on each `span._`.

    The names that only the picture holds have no place in the text, and go to `doc._.picture_names`.
    """

    def __init__(self, model: str, spans_key: str | None, overwrite_ents: bool, options: dict[str, Any]) -> None:
        self.model, self.spans_key, self.overwrite_ents, self.options = model, spans_key, overwrite_ents, options
        self._ner: MnerPipeline | None = None
        self.saved_catalogue: list[dict[str, Any]] | None = None  # stands for the config's, whose files may be gone
        for key in ("image", "picture_names"):
            if not Doc.has_extension(key):
                Doc.set_extension(key, default=None)
        for key in SPAN_KEYS:
            if not Span.has_extension(key):
                Span.set_extension(key, default=None)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A spawned worker of `nlp.pipe(n_process=...)` registers the extensions and loads the model for itself."""
        return MnerComponent, (self.model, self.spans_key, self.overwrite_ents, self._options())

    def _options(self) -> dict[str, Any]:
        return self.options | ({} if self.saved_catalogue is None else {"catalogue": self.saved_catalogue})

    def _load(self) -> "MnerPipeline":
        import torch

        from mner.inference.installed_pipeline import load_pipeline

        if multiprocessing.parent_process() is not None:
            torch.set_num_threads(1)  # the workers share the cores, and a forked one cannot use its parent's threads
        _loaded_in.add(os.getpid())
        return load_pipeline(self.model, **{name: self.options[name] for name in LOADING_OPTIONS})

    @property
    def ner(self) -> "MnerPipeline":
        """Not loaded when the component is made, since `spacy.load` makes it first and then names its folder."""
        if _loaded_in - {os.getpid()}:
            raise ValueError(FORKED)
        if self._ner is None:
            self._ner = self._load()
        return self._ner

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        options = {name: value for name, value in self._options().items() if name not in LOADING_OPTIONS}
        for batch in minibatch(docs, batch_size):
            results = self.ner([{"text": doc.text, "image": doc._.image} for doc in batch], **options)
            for doc, entities in zip(batch, results, strict=True):
                self._annotate(doc, [entity for entity in entities if entity["start"] is not None])
                doc._.picture_names = [entity for entity in entities if entity["start"] is None]
                yield doc

    def _annotate(self, doc: Doc, entities: Sequence[Mapping[str, Any]]) -> None:
        """An entity that starts or ends inside a token grows to the whole token."""
        found: dict[Span, Mapping[str, Any]] = {}
        for entity in sorted(entities, key=lambda entity: -entity["score"]):
            place = entity["start"], entity["end"], entity["entity_group"]
            span = doc.char_span(*place, kb_id=entity.get("id") or 0, alignment_mode="expand")
            if span:
                found.setdefault(span, entity)
        if self.spans_key is not None:
            spans = sorted(found, key=lambda span: (span.start, -span.end))
            doc.spans[self.spans_key] = spans
        else:
            kept = () if self.overwrite_ents else doc.ents
            taken = {token.i for span in kept for token in span}
            spans = filter_spans(span for span in found if taken.isdisjoint(range(span.start, span.end)))
            doc.set_ents([*kept, *spans])
        for span in sorted(spans, key=lambda span: found[span]["score"]):  # spaCy keeps one value for each place
            for key in SPAN_KEYS:
                span._.set(key, found[span].get(key))

    def to_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> None:
        self.ner.save_pretrained(path)
        Path(path, LABELS_FILE).write_text(json.dumps(self.options["labels"]), encoding="utf-8")
        catalogue = self.ner.options(catalogue=self._options()["catalogue"]).catalogue
        entries = catalogue and [vars(one) | {"examples": list(map(_data_uri, one.examples))} for one in catalogue]
        saved = {"config": self.options["catalogue"], "entries": entries or None}
        Path(path, CATALOGUE_FILE).write_text(json.dumps(saved), encoding="utf-8")

    def from_disk(self, path: str | Path, exclude: Iterable[str] = ()) -> "MnerComponent":
        self.model = str(Path(path).resolve())
        saved = json.loads(Path(path, LABELS_FILE).read_text(encoding="utf-8"))
        # spaCy's config doubles each `$` when it is saved. Labels that differ in more were overridden at loading.
        if _without_dollars(saved) == _without_dollars(self.options["labels"]):
            self.options["labels"] = saved
        if (file := Path(path, CATALOGUE_FILE)).exists():  # a pipeline that was saved by mner 0.2 has none
            saved = json.loads(file.read_text(encoding="utf-8"))
            is_same = _without_dollars(saved["config"]) == _without_dollars(self.options["catalogue"])
            self.saved_catalogue = saved["entries"] if is_same else None
        self._ner = self._load()
        return self


OPTIONS = (
    "backend",
    "device",
    "labels",
    "entity_types",
    "threshold",
    "box_threshold",
    "nested",
    "handles",
    "retweets",
    "picture_names",
    "catalogue",
    "on_image_error",
)


@Language.factory(
    "mner",
    default_config={"model": "auto", "spans_key": None, "overwrite_ents": False} | dict.fromkeys(OPTIONS),
    assigns=[
        "doc.ents",
        "doc.spans",
        "token.ent_iob",
        "token.ent_type",
        "token.ent_kb_id",
        "doc._.picture_names",
        *(f"span._.{key}" for key in SPAN_KEYS),
    ],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    spans_key: str | None,
    overwrite_ents: bool,
    backend: str | None,
    device: str | None,
    labels: list[str] | dict[str, str] | None,
    entity_types: list[str] | None,
    threshold: float | None,
    box_threshold: float | None,
    nested: bool | None,
    handles: bool | None,
    retweets: bool | None,
    picture_names: bool | None,
    catalogue: str | list[str | dict[str, Any]] | None,
    on_image_error: str | None,
) -> MnerComponent:
    values = (
        backend,
        device,
        labels,
        entity_types,
        threshold,
        box_threshold,
        nested,
        handles,
        retweets,
        picture_names,
        catalogue,
        on_image_error,
    )
    if labels is not None and model in ("auto", "base"):
        model = "open"  # they would hand every call to it
    return MnerComponent(model, spans_key, overwrite_ents, dict(zip(OPTIONS, values, strict=True)))
