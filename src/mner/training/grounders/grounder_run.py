"""One run of a grounding recipe: a whole one-stage grounder, or OWL-ViT's heads on cached image features."""

from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import TrainingArguments, set_seed

from ...data.corpora.catalog import Corpus
from ...data.row_images import perceive_rows
from ...evaluation.grounder_scoring import RECALL_AT, embed_phrases, ground_rows, phrase_rows, score_grounded
from ...inference.backends.disk_cache import cached
from ...modeling.grounders.grounder_base import Grounder
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...perception.encoders import torch_encoders
from ...perception.perceiver import Perceiver
from ..provenance import describe_run, finish_run
from ..recipe import Recipe
from ..splits import at_most, train_and_dev
from ..trainer import BaseTrainer, precision_of
from .grounder_batches import GrounderCollator
from .loading import load_grounder


class GrounderTrainer(BaseTrainer):
    PRETRAINED_PART = "backbone"

    def dev_metrics(self, model: Grounder) -> dict[str, float]:
        eyes, embedded = self.data_collator.eyes, self.data_collator.embedded
        items = gather_object(ground_rows(eyes, self.shard_of_this_process(self.eval_dataset), embedded, RECALL_AT))
        return score_grounded(items, RECALL_AT)


def train_grounder(recipe: Recipe, corpora: list[Corpus], args: TrainingArguments) -> dict[str, Any]:
    run = recipe.run
    if len(corpora) != 1 or run.grounder is None:
        raise ValueError("a grounding recipe takes one corpus, and a grounder: owlvit, one-stage, builtin or a folder")
    train, dev = train_and_dev(corpora[0], run.dev_share)
    train = phrase_rows(corpora[0], at_most(train, run.max_train_posts), run.allow_missing_images)
    dev = phrase_rows(corpora[0], at_most(dev, run.max_dev_posts), run.allow_missing_images)
    set_seed(args.seed)
    grounder, tokenizer = load_grounder(run)
    grounder.to(args.device)
    heads_only = isinstance(grounder, OwlViTGrounder)
    frozen = ("phrase_encoder.", "crop_backbone.", *(["backbone."] if args.learning_rate == 0 else []))
    for name, weight in grounder.named_parameters():
        weight.requires_grad_(name.startswith(grounder.HEADS) if heads_only else not name.startswith(frozen))
    encoders = torch_encoders(grounder, (heads_only and precision_of(args)) or torch.float32)
    eyes = Perceiver(grounder, tokenizer, cached(encoders, grounder, run.cache_dir) if heads_only else encoders)
    with torch.no_grad():
        # Every image is opened before training starts, so a broken one stops the run at once.
        for _, shown in perceive_rows(eyes, (train + dev)[args.process_index :: args.world_size], "Reading images"):
            if heads_only:
                shown.batch.maps()
    trainer = GrounderTrainer(
        model=grounder,
        args=args,
        data_collator=GrounderCollator(
            eyes, embed_phrases(eyes, train + dev), heads_only, run.augment, run.phrases_per_image
        ),
        train_dataset=train,
        eval_dataset=dev,
        head_learning_rate=run.head_learning_rate,
    )
    trainer.accelerator.wait_for_everyone()
    earlier = grounder.config.provenance
    fitted = trainer.fit("accuracy" if recipe.wants_best and "dev" in earlier else None)
    record = describe_run(recipe, fitted, {corpora[0].name: (corpora[0].data_hash, len(train))}, earlier)
    grounder.config.provenance = record
    if trainer.is_world_process_zero():
        grounder.save_pretrained(args.output_dir)
        tokenizer.save_pretrained(args.output_dir)
        finish_run(trainer, record)
    return record
