"""The passes over pictures, kept on disk. Entries appear whole or not at all, so processes may share the folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from os import environ
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor

from ...hub.storage import atomic, cache_folder, digest, weights_digest
from ...perception import ocr
from ...perception.encoders import Encoders
from ...perception.ocr_networks import MODELS_VARIABLE
from ...processing.entities import Box

Ocr = Callable[[Image.Image], list[ocr.WrittenWord]]


def _each_once(folder: Path, inputs: Tensor, compute: Callable[[Tensor], Sequence[Tensor]]) -> list[Tensor]:
    """`compute` gets only the inputs that the folder lacks. Results are kept in half precision."""
    paths = [folder / f"{digest(item.numpy().tobytes())}.safetensors" for item in inputs]
    new = [at for at, path in enumerate(paths) if not path.exists()]
    for at, *parts in zip(new, *(compute(inputs[new]) if new else ()), strict=True):
        with atomic(paths[at]) as draft:
            save_file({str(level): part.half().cpu().contiguous() for level, part in enumerate(parts)}, draft)
    stored = [load_file(path) for path in paths]
    return [torch.stack([own[level] for own in stored]).float() for level in sorted(stored[0])]


def _root(folder: str | Path | None) -> Path:
    return Path(folder or cache_folder("pictures"))


def _ocr_files() -> list[Path]:
    """What the OCR's results depend on: its code, and the user's own models."""
    own = environ.get(MODELS_VARIABLE)
    models = [path for kind in ("onnx", "txt") for path in Path(own).glob(f"*.{kind}")] if own else []
    return sorted([*Path(ocr.__file__).parent.glob("ocr*.py"), *models])


def cached_ocr(read: Ocr, folder: str | Path | None) -> Ocr:
    @cache
    def folder_of_words() -> Path:
        return _root(folder) / f"words-{digest(version('rapidocr'), *map(Path.read_bytes, _ocr_files()))}"

    def words(image: Image.Image) -> list[ocr.WrittenWord]:
        if not (path := folder_of_words() / f"{digest(image.size, image.tobytes())}.json").exists():
            with atomic(path) as draft:
                draft.write_text(json.dumps(read(image)))
        stored = json.loads(path.read_text())
        return [ocr.WrittenWord(text, sure, line, Box(*box), turn) for text, sure, line, box, turn in stored]

    return words


def cached(encoders: Encoders, model: Any, folder: str | Path | None) -> Encoders:
    """`model` is the whole model, or a grounder alone. Its weights name the entries; an image takes 0.5 MB."""
    root, grounder = _root(folder), getattr(model, "grounder", model)

    @cache
    def folder_of(kind: str) -> Path:
        owner = grounder if kind == "maps" else model.linker.matcher
        heads = getattr(owner, "HEADS", ())  # the maps do not depend on these, so tuning them keeps the cache
        weights = {name: weight for name, weight in owner.state_dict().items() if not name.startswith(heads)}
        return root / f"{kind}-{encoders.arithmetic}-{digest(weights_digest(weights))}"

    return replace(
        encoders,
        grounder=lambda pixels: _each_once(folder_of("maps"), pixels, encoders.grounder),
        crops=lambda pixels: _each_once(folder_of("crops"), pixels, lambda new: [encoders.crops(new)])[0],
        names=lambda ids: _each_once(folder_of("names"), ids, lambda new: [encoders.names(new)])[0],
        ocr=cached_ocr(encoders.ocr, folder),
    )
