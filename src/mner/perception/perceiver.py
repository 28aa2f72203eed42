"""Looks at pictures, in batches. It knows no name, and works out each part of a picture on first need and once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ..modeling.fast_linear import fast_linear
from ..modeling.grounders.grounder_base import Regions, top_regions
from ..modeling.linker.modeling_linker import Linker
from ..processing.batching import TOKENS_PER_BATCH, length_batches, mask_of, pad
from ..processing.entities import Box
from ..processing.media.pixels import PreparedImage, crop_pixels, prepare_image, to_pixel_values
from ..processing.text.word_tokens import phrase_tokens
from .encoders import Encoders
from .ocr import OWN_THREADS, WrittenWord
from .scene import PROMPTS, Scene
from .vector_cache import vector_cache

PICTURES_PER_BATCH, PICTURES_PER_GPU_BATCH = 8, 32
PHRASES_PER_PASS = 32


@dataclass
class _Batch:
    """Pictures that go through the grounder together, when the first of them is asked for."""

    perceiver: "Perceiver"
    pictures: Sequence[PreparedImage]
    known: Sequence[Tensor] | None

    def maps(self) -> Sequence[Tensor]:
        if self.known is None:
            self.known = self.perceiver.encoders.grounder(self.perceiver.pixel_values(self.pictures))
        return self.known


@dataclass(eq=False)
class Shown:
    """What one picture shows."""

    prepared: PreparedImage
    batch: _Batch
    place: int  # in its batch
    crops: dict[Box, Tensor] = field(default_factory=dict)  # the vectors that `Perceiver.look_closer` has made
    _words: list[WrittenWord] | None = None

    @property
    def maps(self) -> list[Tensor]:
        """The grounder's feature maps, each [1,...]."""
        grounder = self.batch.perceiver.grounder
        return [level[self.place, None].to(grounder.device, grounder.dtype) for level in self.batch.maps()]

    @cached_property
    def scene(self) -> Scene:
        perceiver = self.batch.perceiver
        detections, tuner = perceiver.grounder.detect(self.maps), perceiver.linker and perceiver.linker.tuner
        return Scene(detections, perceiver.phrases(PROMPTS)).tuned_by(tuner, self.maps[0].flatten(0, 2))

    @property
    def words(self) -> list[WrittenWord]:
        if self._words is None:  # `cached_property` would let one picture be read at a time
            self._words = self.batch.perceiver.encoders.ocr(self.prepared.picture)
        return self._words


class Perceiver:
    def __init__(
        self, grounder: Any, tokenizer: PreTrainedTokenizerBase, encoders: Encoders, linker: Linker | None = None
    ) -> None:
        self.grounder, self.tokenizer, self.encoders, self.linker = grounder, tokenizer, encoders, linker
        self.phrases = vector_cache(self._embed)

    @property
    def batch_size(self) -> int:
        return PICTURES_PER_BATCH if self.grounder.device.type == "cpu" else PICTURES_PER_GPU_BATCH

    def prepare(self, source: Any) -> PreparedImage:
        return prepare_image(source, self.grounder.config, reads_text=self.linker is not None)

    def pixel_values(self, pictures: Sequence[PreparedImage]) -> Tensor:
        return torch.stack([to_pixel_values(picture.square, self.grounder.config) for picture in pictures])

    def perceive(self, pictures: Sequence[PreparedImage]) -> list[Shown]:
        """Give only pictures that will be looked at: the first that is takes its batch along."""
        size, shown = self.batch_size, list[Shown]()
        for start in range(0, len(pictures), size):
            batch = _Batch(self, [picture for picture in pictures[start : start + size] if picture.maps is None], None)
            places = iter(range(size))
            shown += [
                Shown(one, batch, next(places)) if one.maps is None else Shown(one, _Batch(self, [one], one.maps), 0)
                for one in pictures[start : start + size]
            ]
        return shown

    def read_all(self, pictures: Sequence[Shown]) -> None:
        """The OCR gains little from a second thread, so each takes pictures of its own. A GPU works meanwhile."""
        if (threads := min(torch.get_num_threads(), len(pictures))) > 1:
            with ThreadPoolExecutor(threads, initializer=OWN_THREADS.set, initargs=(1,)) as pool:
                largest_first = sorted(pictures, key=lambda shown: -prod(shown.prepared.picture.size))
                pending = pool.map(lambda shown: shown.words, largest_first)
                for shown in pictures if self.grounder.device.type != "cpu" else ():
                    shown.scene  # noqa: B018
                list(pending)

    def look_closer(self, wanted: Sequence[tuple[Shown, Box]]) -> None:
        """Adds these crops' vectors to their pictures, in one batch. Faces are painted over first."""
        if new := [(shown, box) for shown, box in dict.fromkeys(wanted) if box not in shown.crops]:
            assert self.linker is not None
            size = self.linker.config.crop_size
            pixels = [crop_pixels(shown.prepared.picture, box, size, shown.scene.faces) for shown, box in new]
            for (shown, box), vector in zip(new, self.encoders.crops(torch.stack(pixels)).float().cpu(), strict=True):
                shown.crops[box] = vector

    def _embed(self, phrases: Sequence[str]) -> Tensor:
        ids = phrase_tokens(self.tokenizer, phrases, self.grounder.config.max_phrase_tokens)
        vectors: dict[int, Tensor] = {}
        for batch in length_batches(list(map(len, ids)), None, TOKENS_PER_BATCH):
            rows = [ids[at] for at in batch]
            embedded = self.encoders.phrases(pad(rows, self.tokenizer.pad_token_id), mask_of(rows).long())
            vectors.update(zip(batch, embedded, strict=True))
        return torch.stack([vectors[at] for at in range(len(phrases))])

    def search(self, shown: Shown, phrases: Tensor, k: int) -> tuple[Regions, Tensor]:
        """Each phrase's k best regions, and its scores [Q,P] for all candidates, on the CPU."""
        maps = shown.maps
        with fast_linear(self.grounder.device):
            outputs = [
                self.grounder.locate(maps, part, part.new_zeros(len(part), dtype=torch.long))
                for part in phrases.to(self.grounder.device).split(PHRASES_PER_PASS)
            ]
        boxes, scores = (torch.cat([output[name] for output in outputs]).float().cpu() for name in ("boxes", "scores"))
        return top_regions(boxes, scores, k, self.grounder.config.nms_iou), scores

    def ground(self, shown: Shown, phrases: Tensor, k: int) -> list[list[dict[str, Any]]]:
        if shown.prepared.blank:
            return [[] for _ in phrases]
        found = self.search(shown, phrases, k)[0]
        return [
            [
                {"box": shown.prepared.in_pixels(Box(*box))._asdict(), "score": score}
                for box, score in zip(boxes[mask].tolist(), scores[mask].tolist(), strict=True)
            ]
            for boxes, scores, mask in zip(found.boxes, found.scores, found.mask, strict=True)
        ]

    def regions(self, shown: Shown, prompts: Sequence[str], k: int) -> Regions:
        """The regions of each type's prompt, with the features that a reader fuses."""
        pixels = self.pixel_values([shown.prepared]).to(self.grounder.device, self.grounder.dtype)
        with fast_linear(self.grounder.device):
            return Regions(
                *(part.cpu() for part in self.grounder.regions(pixels, shown.maps, self.phrases(prompts), k))
            )
