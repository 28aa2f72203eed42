"""One run of a reader recipe, from corpora to a checkpoint that `pipeline` opens."""

import random
from itertools import pairwise
from pathlib import Path
from typing import Any

from transformers import set_seed

from ...data.corpora.catalog import Corpus
from ...data.corpora.rows import Row
from ...data.row_images import check_images
from ...hub.builtin.pack import ADAPTER_FOLDER
from ...hub.model_card import write_model_card
from ..grounders.loading import apply_settings, load_grounder
from ..provenance import describe_run, finish_run
from ..recipe import Recipe
from ..region_cache import CachingRegionFinder, precision_of
from ..splits import make_splits
from .assembly import build_model, load_start, with_lora
from .examples import Collator, Example, make_examples
from .reader_images import cache_regions, choose_box_threshold
from .reader_trainer import ReaderTrainer
from .restyling import restyled


def has_nesting(row: Row) -> bool:
    spans = sorted((entity["start"], entity["end"]) for entity in row["entities"])
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))


def _region_finder(recipe: Recipe, start: Any, args: Any) -> CachingRegionFinder | None:
    """The recipe's grounder, or else that of the model it starts from."""
    run = recipe.run
    if run.grounder not in (None, "none"):
        grounder, tokenizer = load_grounder(run)
    elif run.grounder is None and start is not None and start[0].grounder is not None:
        grounder, tokenizer = start[0].grounder, start[1].grounder_tokenizer
        apply_settings(grounder, run)
    else:
        return None
    return CachingRegionFinder(grounder.eval().to(args.device), tokenizer, run.cache_dir, precision_of(args))


def train_reader(recipe: Recipe, corpora: list[Corpus], args: Any) -> dict[str, Any]:
    run, splits, start = recipe.run, make_splits(recipe, corpora), load_start(recipe)
    train, dev = ([row for rows in part.values() for row in rows] for part in (splits.train, splits.dev))
    fusion = recipe.model.get("fusion", start is not None and start[0].config.fusion)
    if fusion:
        check_images(train + dev, run.allow_missing_images)
    set_seed(args.seed)
    finder = _region_finder(recipe, start, args)
    if fusion and finder is None:
        raise ValueError("fusion needs a grounder; set grounder to builtin, owlvit or a trained grounder's folder")

    derived = {"entity_types": splits.entity_types, "nested": any(map(has_nesting, train))}
    derived |= {"region_size": finder.grounder.region_size} if finder else {}
    model, processor = build_model(recipe, start, derived)
    chance, examples = random.Random(args.seed), list[Example]()
    for name, rows in splits.train.items():
        rows = restyled(rows * recipe.passes[name], run.restyle, chance)
        examples += make_examples(rows, processor, model.config, name in run.ignore_handles_in)
    regions_of = None
    if fusion and finder is not None:
        regions_of = cache_regions(finder, train, dev, processor.visual_prompts, model.config.num_regions, args)
    set_seed(args.seed)
    trainer = ReaderTrainer(
        model=with_lora(model, run.lora_rank, run.init_from) if run.lora_rank else model,
        args=args,
        data_collator=Collator(processor, model.config, regions_of),
        train_dataset=examples,
        eval_dataset=splits.dev,
        processing_class=processor,
        head_learning_rate=run.head_learning_rate,
        tune_threshold=run.tune_thresholds and "threshold" not in recipe.model,
        ignore_handles_in=run.ignore_handles_in,
        regions_of=regions_of,
    )
    data = {corpus.name: (corpus.data_hash, len(splits.train[corpus.name])) for corpus in corpora}
    record = describe_run(recipe, trainer.fit(), data, start[0].config.provenance if start else {})
    if trainer.is_world_process_zero():
        save_reader(trainer, recipe, record, finder, dev)
    return record


def save_reader(
    trainer: ReaderTrainer, recipe: Recipe, record: dict[str, Any], finder: Any = None, dev: Any = ()
) -> None:
    output, processor = Path(trainer.args.output_dir), trainer.processing_class
    model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    if recipe.run.lora_rank:
        model.save_pretrained(output / ADAPTER_FOLDER, save_embedding_layers=False)
        model = model.merge_and_unload()
    model.config.threshold = record["dev"]["threshold"]
    if finder is not None:
        model.set_grounder(finder.grounder)
        processor.set_grounder_tokenizer(finder.tokenizer)
        if recipe.run.tune_thresholds and "box_threshold" not in recipe.model:
            record["dev"] |= choose_box_threshold(model, processor, finder, dev)
    model.config.provenance = record
    model.save_pretrained(output)
    processor.save_pretrained(output)
    finish_run(trainer, record)
    write_model_card(output, model.config, processor)
