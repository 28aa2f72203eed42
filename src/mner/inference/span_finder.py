"""Reads posts: windows in batches of like length, their scores, and the spans."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from ..catalogue.vocabulary import Vocabulary
from ..modeling.grounders.grounder_base import Regions, region_inputs
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import torch_encoders
from ..processing.batching import TOKENS_PER_BATCH, TOKENS_PER_GPU_BATCH, length_batches
from ..processing.decoding import Decoder, Span
from ..processing.posts import Post
from ..processing.preprocessor import Preprocessor

SCORES_PER_GPU_BATCH = 2**21  # tokens x labels
NEUTRAL_SENTENCE = "Look at {} here."


class SpanFinder:
    def __init__(
        self,
        model: MnerModel,
        processor: Preprocessor,
        score: Callable[[dict[str, Tensor], float], Tensor] | None = None,
    ) -> None:
        self.model, self.processor, self.score = model, processor, score or torch_encoders(model, model.dtype).text

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.processor.tokenizer)

    @torch.inference_mode()
    def __call__(
        self,
        posts: Sequence[Post],
        threshold: float,
        nested: bool,
        handles: bool,
        retweets: bool = True,
        *,
        batch_size: int | None = None,
        regions: Sequence[Regions | None] | None = None,
        queries: list[str] | None = None,
    ) -> list[list[Span]]:
        decoder = Decoder(posts, self.processor.prepare([post.text for post in posts]))
        on_gpu = min(TOKENS_PER_GPU_BATCH, SCORES_PER_GPU_BATCH // len(queries or [""]))
        budget = TOKENS_PER_BATCH if self.model.device.type == "cpu" else on_gpu
        for rows in length_batches([len(window.token_ids) + 2 for _, window in decoder.rows], batch_size, budget):
            owners, token_windows = zip(*(decoder.rows[row] for row in rows), strict=True)
            batch = self.processor.collate(token_windows, queries)
            if regions is not None:
                batch |= region_inputs([regions[owner] for owner in owners])
            decoder.add(rows, self.score(batch, threshold), threshold)
        return decoder.spans(nested, handles, retweets)

    def types_of(self, names: Sequence[str]) -> list[str | None]:
        """For texts that stand alone, as on a watch list: the type of each, if it is a name."""
        start, config, types = NEUTRAL_SENTENCE.index("{"), self.model.config, list[str | None]()
        found = self([Post(NEUTRAL_SENTENCE.format(name)) for name in names], config.threshold, False, True)
        for name, row in zip(names, found, strict=True):
            whole = [span for span in row if span.start < start + len(name) < start + 2 * (span.end - span.start)]
            types.append(config.entity_types[whole[0].type_id] if whole else None)
        return types
