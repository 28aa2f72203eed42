"""Runs the image side of a model: one pass an image, then any number of phrases."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from .fast_linear import fast_linear
from .grounder_base import Grounder, Regions, top_regions
from .grounder_configs import GrounderConfig
from .batching import TOKENS_PER_BATCH, length_batches, mask_of, pad
from .scene_text import MAX_SIDE
from .images import load_image
from .linking import link_boxes, rank_proposals
from .pixels import Frame, ImageSettings, fit_square, to_pixel_values

DECODING_THREADS = 4
PHRASES_PER_PASS = 32
MAX_PHRASE_CHARACTERS = 500
BLANK_RANGE = 4  # a picture whose every channel varies by no more than this shows nothing
Box = dict[str, int]


@dataclass
class PreparedImage:
    """A picture as the grounder sees it. `maps` is filled by the image pass, when one is first needed."""

    square: Image.Image
    frame: Frame
    blank: bool
    picture: Image.Image  # in its own shape, for reading and cropping
    maps: list[Tensor] | None = None

    def box(self, in_square: Tensor) -> Box:
        return dict(zip(("xmin", "ymin", "xmax", "ymax"), self.frame.to_picture(in_square).tolist(), strict=True))


def prepare_image(source: Any, config: GrounderConfig | ImageSettings, reads_text: bool) -> PreparedImage:
    """Small print needs more pixels than the grounder does."""
    picture = load_image(source, max(config.image_size, MAX_SIDE // 2) if reads_text else config.image_size)
    blank = all(high - low <= BLANK_RANGE for low, high in picture.image.getextrema())  # type: ignore[misc]
    square, frame = fit_square(picture, config)
    kept = picture.image if reads_text else square
    if max(kept.size) > MAX_SIDE:
        sides = [max(1, side * MAX_SIDE // max(kept.size)) for side in kept.size]
        kept = kept.resize((sides[0], sides[1]), Image.Resampling.BICUBIC, reducing_gap=2)
    return PreparedImage(square, frame, blank, kept)


def phrase_tokens(tokenizer: PreTrainedTokenizerBase, phrases: Sequence[str], limit: int) -> list[list[int]]:
    cut = [phrase[:MAX_PHRASE_CHARACTERS].encode(errors="replace").decode() for phrase in phrases]
    return tokenizer(cut, truncation=True, max_length=limit)["input_ids"]


class RegionFinder:
    def __init__(self, grounder: Grounder, tokenizer: PreTrainedTokenizerBase, reads_text: bool = False) -> None:
        self.grounder, self.tokenizer, self.reads_text = grounder, tokenizer, reads_text

    def prepare(self, source: Any) -> PreparedImage:
        return prepare_image(source, self.grounder.config, self.reads_text)

    def prepare_ahead(self, sources: Iterable[Any]) -> Iterator[Future[PreparedImage]]:
        """Decodes a few images ahead in worker threads."""
        with ThreadPoolExecutor(DECODING_THREADS) as pool:
            ahead: deque[Future[PreparedImage]] = deque()
            for source in sources:
                ahead.append(pool.submit(self.prepare, source))
                if len(ahead) > DECODING_THREADS:
                    yield ahead.popleft()
            yield from ahead

    def pixel_values(self, prepared: PreparedImage) -> Tensor:
        return to_pixel_values(prepared.square, self.grounder.config)[None].to(
            self.grounder.device, self.grounder.dtype
        )

    def image_pass(self, prepared: PreparedImage) -> list[Tensor]:
        """Backends and caches override this."""
        with fast_linear(self.grounder.device):
            return self.grounder.encode_images(self.pixel_values(prepared))

    def maps(self, prepared: PreparedImage) -> list[Tensor]:
        if prepared.maps is None:
            prepared.maps = self.image_pass(prepared)
        return prepared.maps

    def embed(self, phrases: Sequence[str]) -> Tensor:
        """[Q,e]"""
        distinct = list(dict.fromkeys(phrases))
        ids = phrase_tokens(self.tokenizer, distinct, self.grounder.config.max_phrase_tokens)
        vectors: dict[str, Tensor] = {}
        for batch in length_batches(list(map(len, ids)), None, TOKENS_PER_BATCH):
            rows, device = [ids[at] for at in batch], self.grounder.device
            padded = pad(rows, self.tokenizer.pad_token_id)
            with fast_linear(device):
                embedded = self.grounder.encode_phrases(padded.to(device), mask_of(rows).long().to(device))
            vectors.update(zip((distinct[at] for at in batch), embedded, strict=True))
        return torch.stack([vectors[phrase] for phrase in phrases])

    def search(self, prepared: PreparedImage, phrases: Tensor, k: int) -> tuple[Regions, Tensor]:
        """Each phrase's k best regions, and its scores [Q,P] for all candidates, on the CPU."""
        maps = self.maps(prepared)
        with fast_linear(self.grounder.device):
            outputs = [
                self.grounder.locate(maps, part, part.new_zeros(len(part), dtype=torch.long))
                for part in phrases.split(PHRASES_PER_PASS)
            ]
        boxes, scores = (torch.cat([output[name] for output in outputs]).float().cpu() for name in ("boxes", "scores"))
        return top_regions(boxes, scores, k, self.grounder.config.nms_iou), scores

    def regions(self, prepared: PreparedImage, prompts: Tensor, k: int) -> Regions:
        """The regions of each type's prompt, with the features that a reader fuses."""
        with fast_linear(self.grounder.device):
            found = self.grounder.regions(self.pixel_values(prepared), self.maps(prepared), prompts, k)
        return Regions(*(part.cpu() for part in found))  # type: ignore[union-attr]

    def score_all(self, prepared: PreparedImage, phrases: Tensor) -> tuple[Tensor, Tensor]:
        """Boxes [P,4] and scores [Q,P], from a grounder whose boxes do not depend on the phrase."""
        with fast_linear(self.grounder.device):
            output = self.grounder.locate(
                self.maps(prepared), phrases, phrases.new_zeros(len(phrases), dtype=torch.long)
            )
        return output["boxes"][0].float().cpu(), output["scores"].float().cpu()

    def link(
        self,
        prepared: PreparedImage,
        mentions: Sequence[tuple[str, str]],
        prompts: Mapping[str, str],
        k: int,
        threshold: float,
    ) -> list[tuple[Box, float] | None]:
        """A box and its score, or None, for each (name, type)."""
        if prepared.blank or not mentions:
            return [None] * len(mentions)
        distinct = list(dict.fromkeys(mentions))
        names, type_ids = zip(*distinct, strict=True)
        phrases = list(dict.fromkeys([*(prompts[type_id] for type_id in type_ids), *names]))
        found, scores = self.search(prepared, self.embed(phrases), k)
        place = {phrase: at for at, phrase in enumerate(phrases)}
        rows = [[place[prompts[type_id]] for type_id in type_ids], [place[name] for name in names]]
        by_type, by_name = (Regions(*(part[at] for part in found[:4])) for at in rows)
        proposals = rank_proposals(by_type, by_name, scores[rows[0]], scores[rows[1]])
        links = dict(zip(distinct, link_boxes(names, type_ids, proposals, threshold), strict=True))
        return [link and (prepared.box(link.box), link.score) for link in map(links.get, mentions)]

    def ground(self, prepared: PreparedImage, phrases: Tensor, k: int) -> list[list[dict[str, Any]]]:
        if prepared.blank:
            return [[] for _ in phrases]
        found = self.search(prepared, phrases, k)[0]
        return [
            [
                {"box": prepared.box(box), "score": score}
                for box, score in zip(boxes[mask], scores[mask].tolist(), strict=True)
            ]
            for boxes, scores, mask in zip(found.boxes, found.scores, found.mask, strict=True)
        ]
