"""Runs the text side of a model over posts: windows, batches, scores, decoding."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from .fast_linear import fast_linear
from .grounder_base import Regions, region_inputs
from .modeling_mner import MnerModel
from .batching import TOKENS_PER_BATCH, TOKENS_PER_GPU_BATCH, length_batches
from .decoding import Span, WordSpan, resolve_overlaps, spans_above, to_characters
from .posts import Post
from .word_tokens import TokenWindow
from .words import Words

SCORES_PER_GPU_BATCH = 2**21  # tokens x labels


class Processor(Protocol):
    """What is needed here of `MnerProcessor`, which itself builds on this module."""

    @property
    def grounder_tokenizer(self) -> PreTrainedTokenizerBase: ...

    @property
    def matcher_tokenizer(self) -> PreTrainedTokenizerBase: ...

    def prepare(self, texts: Sequence[str]) -> list[tuple[Words, list[TokenWindow]]]: ...

    def collate(self, token_windows: Sequence[TokenWindow], queries: list[str] | None = None) -> dict[str, Tensor]: ...


class Decoder:
    """Gathers the scores of posts' windows, in any order, and turns them into each post's spans."""

    def __init__(self, posts: Sequence[Post], processor: Processor) -> None:
        self.posts, self.prepared = posts, processor.prepare([post.text for post in posts])
        self.rows = [(number, window) for number, (_, windows) in enumerate(self.prepared) for window in windows]
        self.found: list[list[WordSpan]] = [[] for _ in posts]

    def add(self, rows: Sequence[int], scores: Tensor, threshold: float) -> None:
        for at, span in spans_above(scores, [self.rows[row][1].window for row in rows], threshold):
            self.found[self.rows[rows[at]][0]].append(span)

    def spans(self, nested: bool, handles: bool, retweets: bool) -> list[list[Span]]:
        return [
            resolve_overlaps(to_characters(spans, words, post, handles, retweets), nested)
            for spans, (words, _), post in zip(self.found, self.prepared, self.posts, strict=True)
        ]


class SpanFinder:
    def __init__(self, model: MnerModel, processor: Processor) -> None:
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
        queries: list[str] | None = None,
        retweets: bool = True,
    ) -> list[list[Span]]:
        decoder = Decoder(posts, self.processor)
        on_gpu = min(TOKENS_PER_GPU_BATCH, SCORES_PER_GPU_BATCH // len(queries or [""]))
        budget = TOKENS_PER_BATCH if self.model.device.type == "cpu" else on_gpu
        for rows in length_batches([len(window.token_ids) + 2 for _, window in decoder.rows], batch_size, budget):
            owners, token_windows = zip(*(decoder.rows[row] for row in rows), strict=True)
            batch = self.processor.collate(token_windows, queries)
            if regions is not None:
                batch |= region_inputs([regions[owner] for owner in owners])
            decoder.add(rows, self.score(batch, threshold), threshold)
        return decoder.spans(nested, handles, retweets)
