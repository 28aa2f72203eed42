"""One run of a reader recipe, from corpora to a checkpoint that `pipeline` opens."""

import random
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from transformers import TrainingArguments, set_seed

from ...data.corpora.catalog import Corpus
from ...data.corpora.conventions import Marks
from ...data.corpora.rows import Row, once_a_post
from ...data.row_images import check_images
from ...hub.builtin.pack import ADAPTER_FOLDER
from ...hub.checkpoint_files import share_weights
from ...hub.model_card import write_model_card
from ..linker.box_side import BoxSide
from ..provenance import describe_run, finish_run
from ..recipe import Recipe
from ..splits import is_too_small, make_splits
from ..trainer import precision_of
from .assembly import begins_as, build_model, load_start, span_width, with_lora
from .examples import Collator, Example, make_examples
from .model_labels import rehearsal_rows, with_kept_types
from .picture_text import picture_text_rows
from .reader_trainer import ReaderTrainer
from .restyling import restyled
from .teaching import taught_rows


def has_nesting(row: Row) -> bool:
    spans = sorted((entity["start"], entity["end"]) for entity in row["entities"])
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def train_reader(recipe: Recipe, corpora: list[Corpus], args: TrainingArguments) -> dict[str, Any]:
    if recipe.run.int8_training and not (recipe.run.lora_rank and args.device.type == "cpu"):
        raise ValueError("int8_training is for LoRA runs on a CPU; add --int8_training false")
    run, start = recipe.run, load_start(recipe)
    if run.keep_types and start is None:
        raise ValueError("keep_types needs init_from, the model whose types are kept")
    splits = make_splits(recipe, corpora, start[0].config.entity_types if start and run.keep_types else [])
    train, dev = ([row for rows in part.values() for row in rows] for part in (splits.train, splits.dev))
    if start is not None and run.keep_types:
        marked = {entity["type"] for row in train for entity in row["entities"]}
        for part in (splits.train, splits.dev):
            part |= {name: with_kept_types(rows, marked, *start) for name, rows in part.items()}
        if run.rehearsal_posts:
            splits.train["topics"] = rehearsal_rows(run.rehearsal_posts, marked, *start)
    if run.teacher is not None:
        for corpus, rows in taught_rows(recipe, corpora, precision_of(args)):
            splits.train[corpus.name], corpora = rows, [*corpora, corpus]
    fusion = recipe.model.get("fusion", start is not None and start[0].config.fusion)
    if fusion:
        check_images(train + dev, run.allow_missing_images)
    set_seed(args.seed)
    boxes = BoxSide.load(recipe, start, args)
    if fusion and boxes is None:
        raise ValueError("fusion needs a grounder; set grounder to builtin, owlvit or a trained grounder's folder")

    derived = {"entity_types": splits.entity_types, "nested": any(map(has_nesting, train))}
    derived |= {"region_size": boxes.grounder.region_size} if boxes else {}
    derived["max_span_width"] = span_width(recipe, start, train + dev)
    if start is None:  # what no corpus marks is never learned, so the model does not return it
        derived |= {name: any(getattr(recipe.marks(one), name) for one in splits.train) for name in Marks._fields}
    tunes = run.tune_thresholds and "threshold" not in recipe.model
    if start is not None:
        dev_entities, earlier = sum(len(row["entities"]) for row in dev), start[0].config.threshold
        if tunes and is_too_small(dev_entities, "entities", "threshold", earlier):
            derived["threshold"], tunes = earlier, False
    model, processor = build_model(recipe, start, derived)
    # With keep_types, the start has labelled part of dev itself, and would be judged by its own answers.
    rivals_start = recipe.wants_best and not run.keep_types and start is not None and begins_as(model, start[0])
    chance, examples = random.Random(args.seed), list[Example]()
    for name, rows in splits.train.items():
        rows = restyled(once_a_post(rows) * (recipe.passes[name] or 1), run.restyle, chance)
        examples += make_examples(rows, processor, model.config, recipe.marks(name))
    if run.picture_text:
        written = list(picture_text_rows(train, run.cache_dir)) * run.picture_text
        examples += make_examples(restyled(written, run.restyle, chance), processor, model.config)
    regions_of = None
    if fusion and boxes is not None:
        regions_of = boxes.regions(model, processor, train + dev)
    set_seed(args.seed)
    trainer = ReaderTrainer(
        model=with_lora(model, run.lora_rank, run.init_from) if run.lora_rank else model,
        args=args,
        data_collator=Collator(processor, model.config, regions_of),
        train_dataset=examples,
        eval_dataset={name: once_a_post(rows) for name, rows in splits.dev.items()},
        processing_class=processor,
        head_learning_rate=run.head_learning_rate,
        tune_threshold=tunes,
        marks_of=recipe.marks,
        regions_of=regions_of,
        int8=run.int8_training,
    )
    data = {corpus.name: (corpus.data_hash, len(once_a_post(splits.train[corpus.name]))) for corpus in corpora}
    record = describe_run(
        recipe, trainer.fit("f1" if rivals_start else None), data, start[0].config.provenance if start else {}
    )
    if trainer.is_world_process_zero():
        save_reader(trainer, recipe, record, boxes, train, dev)
    return record


def save_reader(
    trainer: ReaderTrainer,
    recipe: Recipe,
    record: dict[str, Any],
    boxes: BoxSide | None = None,
    train: Sequence[Row] = (),
    dev: Sequence[Row] = (),
) -> None:
    output, processor = Path(trainer.args.output_dir), trainer.processing_class
    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    if recipe.run.lora_rank:
        model.save_pretrained(output / ADAPTER_FOLDER, save_embedding_layers=False)
        share_weights(output / ADAPTER_FOLDER)
        model = model.merge_and_unload()
    model.config.threshold = record["dev"]["threshold"]
    if boxes is not None:
        record["dev"] |= boxes.join(model, processor, train, dev, record["data"])
    model.config.provenance = record
    model.save_pretrained(output)
    processor.save_pretrained(output)
    finish_run(trainer, record)
    write_model_card(output, model.config, processor)
