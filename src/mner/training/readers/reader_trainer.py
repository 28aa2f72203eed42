"""Trains a reader, and chooses its threshold on dev."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from statistics import mean
from typing import Any

from accelerate.utils import gather_object

from ...data.corpora.conventions import Marks
from ...data.corpora.rows import Row
from ...evaluation.metrics import span_scores
from ...evaluation.scoring import marked_in
from ...inference.span_finder import SpanFinder
from ...modeling.grounders.grounder_base import Regions
from ...modeling.modeling_mner import MnerModel
from ...processing.posts import as_post
from ..trainer import BaseTrainer
from .examples import LengthBucketSampler
from .int8_training import frozen_layers_in_int8

CALIBRATION_POSTS = 24
THRESHOLDS = [step / 20 for step in range(4, 17)]


class ReaderTrainer(BaseTrainer):
    """`eval_dataset` holds the dev rows by corpus name; the run is judged by the mean of their F1s."""

    PRETRAINED_PART = "encoder"

    def __init__(
        self,
        *args: Any,
        tune_threshold: bool,
        marks_of: Callable[[str], Marks],
        regions_of: Callable[[Row], Regions | None] | None,
        int8: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.thresholds = THRESHOLDS if tune_threshold else [self.model.config.threshold]
        self.marks_of, self.regions_of, self.int8 = marks_of, regions_of, int8

    def frozen_layers_sped_up(self) -> AbstractContextManager[None]:
        if not self.int8:
            return super().frozen_layers_sped_up()
        spread = self.train_dataset[:: max(1, len(self.train_dataset) // CALIBRATION_POSTS)]
        return frozen_layers_in_int8(self.model, [self.data_collator([example]) for example in spread])

    def _get_train_sampler(self, train_dataset: Any = None) -> LengthBucketSampler:
        lengths = [len(example.token_window.token_ids) for example in self.train_dataset]
        return LengthBucketSampler(lengths, self.args.train_batch_size, self.args.seed)

    def _predict(self, model: MnerModel, corpus: str) -> list[tuple[list[Row], list[Row]]]:
        """Each dev post's entities at the lowest threshold, and its gold ones."""
        rows, config = self.shard_of_this_process(self.eval_dataset[corpus]), model.config
        found = SpanFinder(model, self.processing_class)(
            [as_post(row) for row in rows],
            threshold=self.thresholds[0],
            nested=config.nested,
            handles=config.handles and self.marks_of(corpus).handles,
            retweets=config.retweets and self.marks_of(corpus).retweets,
            regions=self.regions_of and [self.regions_of(row) for row in rows],
        )
        named = [[span._asdict() | {"type": config.entity_types[span.type_id]} for span in spans] for spans in found]
        return gather_object([(marked_in(row, found), row["entities"]) for found, row in zip(named, rows, strict=True)])

    def dev_metrics(self, model: MnerModel) -> dict[str, float]:
        pairs = {corpus: self._predict(model, corpus) for corpus in self.eval_dataset}

        # Overlaps are resolved best first, so raising the threshold afterwards gives what decoding at it would.
        def f1(corpus: str, threshold: float) -> float:
            kept = [[entity for entity in found if entity["score"] > threshold] for found, _ in pairs[corpus]]
            return span_scores(kept, [gold for _, gold in pairs[corpus]])["f1"]

        table = {threshold: {corpus: f1(corpus, threshold) for corpus in pairs} for threshold in self.thresholds}
        best = max(table, key=lambda threshold: (mean(table[threshold].values()), -abs(threshold - 0.5)))
        each = {f"{corpus}_f1": value for corpus, value in table[best].items()} if len(pairs) > 1 else {}
        return {"f1": mean(table[best].values()), "threshold": best} | each
