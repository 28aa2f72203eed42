"""One run of a reader recipe, from corpus files to a checkpoint that `pipeline` opens."""

import time
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..processing.corpora.catalog import Corpus
from ..processing.corpora.rows import Row
from .assembly import build_model, load_start, with_lora
from .examples import Collator, make_examples
from .hardware import hardware
from .reader_trainer import ReaderTrainer
from .recipe import Recipe
from .splits import make_splits

ADAPTER_FOLDER = "adapter"


def has_nesting(row: Row) -> bool:
    spans = sorted((entity["start"], entity["end"]) for entity in row["entities"])
    return any(later[0] < earlier[1] for earlier, later in zip(spans, spans[1:], strict=False))


def train_reader(recipe: Recipe, corpora: list[Corpus], args: Any) -> dict[str, Any]:
    run, splits = recipe.run, make_splits(recipe, corpora)
    set_seed(args.seed)
    rows = [row for part in splits.train.values() for row in part]
    derived = {"entity_types": splits.entity_types, "nested": any(map(has_nesting, rows))}
    model, processor = build_model(recipe, load_start(recipe), derived)
    examples = [
        example
        for name, part in splits.train.items()
        for example in make_examples(part, processor, model.config, name in run.ignore_handles_in)
    ]
    trainer = ReaderTrainer(
        model=with_lora(model, run.lora_rank) if run.lora_rank else model,
        args=args,
        data_collator=Collator(processor, model.config),
        train_dataset=examples,
        eval_dataset=splits.dev,
        processing_class=processor,
        head_learning_rate=run.head_learning_rate,
        tune_threshold=run.tune_thresholds,
        ignore_handles_in=run.ignore_handles_in,
        regions_of=None,
    )
    started = time.process_time()
    record = trainer.fit() | {"train_cpu_seconds": round(time.process_time() - started)}
    output = Path(args.output_dir)
    if run.lora_rank:
        trainer.model.save_pretrained(output / ADAPTER_FOLDER, save_embedding_layers=False)
        model = trainer.model.merge_and_unload()
    model.config.threshold = record["dev"]["threshold"]
    private = ("data_dir", "images_dir", "output_dir", "cache_dir", "resume_from_checkpoint", "hub_token")
    model.config.provenance = record | {
        "recipe": recipe.name,
        "settings": {key: value for key, value in recipe.given.items() if key not in private},
        "data": {corpus.name: {"hash": corpus.data_hash, "train_posts": len(splits.train[corpus.name])} for corpus in corpora},
        "encoder": run.encoder,
        "hardware": hardware(),
    }
    model.save_pretrained(output)
    processor.save_pretrained(output)
    trainer.save_state()
    return model.config.provenance
