"""Runs the text side of a model over posts: windows, batches, scores, decoding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..modeling.fast_linear import fast_linear
from ..modeling.grounders.grounder_base import Regions
from ..processing.batching import TOKENS_PER_BATCH, TOKENS_PER_GPU_BATCH, length_batches
from ..processing.decoding import Span, WordSpan, resolve_overlaps, spans_above, to_characters
from ..processing.posts import Post
from ..processing.processing_mner import MnerProcessor


def region_inputs(regions: Sequence[Regions | None]) -> dict[str, Tensor]:
    """The model's region arguments for a batch; rows with no image are masked."""
    sample = next((found for found in regions if found is not None), None)
    if sample is None:
        return {}

    def stack(name: str) -> Tensor:
        blank = torch.zeros_like(getattr(sample, name))
        return torch.stack([blank if found is None else getattr(found, name) for found in regions])

    return {f"region_{name}": stack(name) for name in ("features", "scores", "mask")}


class SpanFinder:
    def __init__(self, model: Any, processor: MnerProcessor) -> None:
        self.model, self.processor = model, processor

    def score(self, batch: dict[str, Tensor], threshold: float) -> Tensor:
        """[B,T,N,W] on the CPU. Backends override this."""
        device = self.model.device
        # The query ids key a cache, so they stay where reading them needs no synchronisation.
        inputs = {name: value if name.startswith("query_") else value.to(device) for name, value in batch.items()}
        with fast_linear(device):
            return self.model(**inputs, min_score=threshold if device.type == "cpu" else None).span_scores.cpu()

    @torch.inference_mode()
    def __call__(
        self,
        posts: Sequence[Post],
        threshold: float,
        nested: bool,
        handles: bool,
        batch_size: int | None = None,
        regions: Sequence[Regions | None] | None = None,
    ) -> list[list[Span]]:
        prepared = self.processor.prepare([post.text for post in posts])
        rows = [
            (number, token_window)
            for number, (_, token_windows) in enumerate(prepared)
            for token_window in token_windows
        ]
        budget = TOKENS_PER_BATCH if self.model.device.type == "cpu" else TOKENS_PER_GPU_BATCH
        found: list[list[WordSpan]] = [[] for _ in posts]
        for indices in length_batches(
            [len(token_window.token_ids) + 2 for _, token_window in rows], batch_size, budget
        ):
            owners, token_windows = zip(*(rows[index] for index in indices), strict=True)
            batch = self.processor.collate(token_windows)
            if regions is not None:
                batch |= region_inputs([regions[owner] for owner in owners])
            scores = self.score(batch, threshold)
            for row, span in spans_above(scores, [token_window.window for token_window in token_windows], threshold):
                found[owners[row]].append(span)
        return [
            resolve_overlaps(to_characters(spans, words, post, handles), nested)
            for spans, (words, _), post in zip(found, prepared, posts, strict=True)
        ]
