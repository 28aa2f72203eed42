"""One run of an `open` recipe: many corpora, each with its own types, teach one reader to follow any label."""

import random
from typing import Any

from accelerate.utils import gather_object
from transformers import TrainingArguments, set_seed

from ...data.corpora.catalog import Corpus
from ...data.corpora.rows import Row
from ...inference.span_finder import SpanFinder
from ...modeling.modeling_mner import MnerModel
from ...processing.posts import as_post
from ..provenance import describe_run
from ..readers.assembly import begins_as, build_model, load_start, with_lora
from ..readers.reader_run import save_reader
from ..readers.reader_trainer import ReaderTrainer
from ..recipe import Recipe
from ..splits import at_most, barred_posts, dev_corpora, identity_of
from ..trainer import BaseTrainer
from .label_wording import Wording
from .open_batches import OpenCollator, OpenExample, open_batches, open_examples, rich_in_rare_types

USUAL_TYPES = ["person", "location", "organization"]  # what the model finds when it is given no labels


class OpenTrainer(ReaderTrainer):
    """A dev post is asked for the types that it marks, or else for all of its corpus."""

    wording: Wording
    _get_train_sampler = BaseTrainer._get_train_sampler  # an item is already a batch

    def _predict(self, model: MnerModel, corpus: str) -> list[tuple[list[Row], list[Row]]]:
        every = [entity["type"] for row in self.eval_dataset[corpus] for entity in row["entities"]]
        by_labels: dict[tuple[str, ...], list[Row]] = {}
        for row in self.shard_of_this_process(self.eval_dataset[corpus]):
            labels = sorted(set(map(self.wording.usual, row.get("marked_types") or set(every))))
            by_labels.setdefault(tuple(labels), []).append(row)
        finder, pairs = SpanFinder(model, self.processing_class), []
        for asked, rows in by_labels.items():
            found = finder(list(map(as_post, rows)), self.thresholds[0], False, True, queries=list(asked))
            for spans, row in zip(found, rows, strict=True):
                gold = [entity | {"type": self.wording.usual(entity["type"])} for entity in row["entities"]]
                pairs.append(([span._asdict() | {"type": asked[span.type_id]} for span in spans], gold))
        return gather_object(pairs)


def train_open(recipe: Recipe, corpora: list[Corpus], args: TrainingArguments) -> dict[str, Any]:
    run, wording, chance, start = recipe.run, Wording(), random.Random(args.seed), load_start(recipe)
    judges = dev_corpora(recipe, corpora)
    barred = set().union(*barred_posts(recipe, corpora + judges).values())
    set_seed(args.seed)
    model, processor = build_model(recipe, start, {"entity_types": USUAL_TYPES, "reader": "open"})
    rivals_start = recipe.wants_best and start is not None and begins_as(model, start[0])
    batches, data = [], {}
    passes: list[list[OpenExample]] = [[] for _ in range(max(recipe.passes.values()))]
    for corpus in corpora:
        rows = [row for row in corpus.rows("train") if identity_of(row) not in barred]
        rows = rich_in_rare_types(rows, run.posts_from.get(corpus.name, run.max_train_posts), chance)
        data[corpus.name], examples = (corpus.data_hash, len(rows)), list(open_examples(rows, processor, wording))
        for one_pass in passes[: recipe.passes[corpus.name]]:
            one_pass += examples
    for one_pass in passes:
        batches += open_batches(one_pass, wording, chance)
    args.per_device_train_batch_size = 1
    trainer = OpenTrainer(
        model=with_lora(model, run.lora_rank, run.init_from) if run.lora_rank else model,
        args=args,
        data_collator=OpenCollator(processor, wording, model.config.max_span_width),
        train_dataset=batches,
        eval_dataset={corpus.name: at_most(corpus.rows("dev"), run.max_dev_posts) for corpus in judges},
        processing_class=processor,
        head_learning_rate=run.head_learning_rate,
        tune_threshold=run.tune_thresholds and "threshold" not in recipe.model,
        marks_of=recipe.marks,
        regions_of=None,
    )
    trainer.wording = wording
    record = describe_run(
        recipe, trainer.fit("f1" if rivals_start else None), data, start[0].config.provenance if start else {}
    )
    if trainer.is_world_process_zero():
        save_reader(trainer, recipe, record)
    return record
