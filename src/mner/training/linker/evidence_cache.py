"""The cues' slow steps, kept on disk beside the grounder's maps, so that fitting a linker again takes seconds."""

import json
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from importlib.metadata import version
from os import environ
from pathlib import Path

import torch
from torch import Tensor

from ...hub.storage import atomic, digest, weights_digest
from ...processing.boxes.box_finder import BoxFinder
from ...processing.boxes.cue_box_finder import CueBoxFinder
from ...processing.boxes.region_finder import PreparedImage
from ...processing.cues import scene_text
from ...processing.cues.looks import Looks
from ...processing.cues.scene_text import WrittenWord
from ..region_cache import CachingRegionFinder, cached_tensors


class CachingLooks(Looks):
    def __init__(self, looks: Looks, regions: CachingRegionFinder) -> None:
        super().__init__(looks.linker, looks.tokenizer)
        self.folder, self.precision = regions.folder / "looks", regions.precision

    @cached_property
    def _key(self) -> str:
        return digest(weights_digest(self.linker.matcher.state_dict()), self.precision)

    @cached_property
    def _plain(self) -> Looks:
        """A copy in the run's precision, since autocast would cast the weights anew for every picture."""
        return Looks(deepcopy(self.linker).to(self.precision) if self.precision else self.linker, self.tokenizer)

    def _each(self, inputs: Tensor, compute: Callable[[Tensor], Tensor]) -> Tensor:
        paths = [self.folder / f"{digest(self._key, item.numpy().tobytes())}.safetensors" for item in inputs]
        new = [at for at, path in enumerate(paths) if not path.exists()]
        vectors = dict(zip(new, compute(inputs[new]).float() if new else (), strict=True))
        return torch.stack([cached_tensors(path, lambda at=at: {"": vectors[at]})[""] for at, path in enumerate(paths)])  # type: ignore[misc]

    def crop_pass(self, pixel_values: Tensor) -> Tensor:
        return self._each(pixel_values, self._plain.crop_pass)

    def name_pass(self, input_ids: Tensor) -> Tensor:
        return self._each(input_ids, self._plain.name_pass)


class CachingBoxFinder(CueBoxFinder):
    regions: CachingRegionFinder

    def __init__(self, plain: CueBoxFinder, regions: CachingRegionFinder) -> None:
        regions.reads_text = True
        super().__init__(regions, plain.config, CachingLooks(plain.looks, regions), plain.types_of)
        self.reader = (version("rapidocr"), environ.get(scene_text.MODELS_VARIABLE), scene_text.SETTINGS)

    def words_path(self, prepared: PreparedImage) -> Path:
        return self.regions.folder / "words" / f"{digest(self.reader, prepared.picture.tobytes())}.json"

    def read(self, prepared: PreparedImage) -> list[WrittenWord]:
        if not (path := self.words_path(prepared)).exists():
            with atomic(path) as draft:
                draft.write_text(json.dumps(super().read(prepared)))
        return [WrittenWord(text, sure, line, tuple(box)) for text, sure, line, box in json.loads(path.read_text())]


def with_cache(finder: BoxFinder, regions: CachingRegionFinder) -> BoxFinder:
    return CachingBoxFinder(finder, regions) if isinstance(finder, CueBoxFinder) else BoxFinder(regions, finder.config)
