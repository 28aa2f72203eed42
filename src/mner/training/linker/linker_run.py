"""One run of a `linking` recipe: the reader stays as it is, and only its boxes are fitted."""

from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from ...data.corpora.catalog import Corpus
from ...data.row_images import check_images
from ...evaluation.hardware import hardware
from ...hub.model_card import write_model_card
from ..provenance import public_settings
from ..readers.assembly import load_start
from ..recipe import Recipe
from ..splits import make_splits
from .box_side import BoxSide


def train_linker(recipe: Recipe, corpora: list[Corpus], args: TrainingArguments) -> dict[str, Any]:
    start, splits = load_start(recipe), make_splits(recipe, corpora)
    side = start and BoxSide.load(recipe, start, args)
    if start is None or side is None or side.linker is None:
        raise ValueError("the task linking needs init_from, a grounder, and a linker: that model's, builtin or new")
    (model, processor), output = start, Path(args.output_dir)
    train = [row for rows in splits.train.values() for row in rows]
    dev = [row for name, rows in splits.dev.items() if name in (recipe.run.dev_corpus or [name]) for row in rows]
    check_images(train + dev, recipe.run.allow_missing_images)
    model.config.update(recipe.model)
    data = {one.name: {"hash": one.data_hash, "train_posts": len(splits.train[one.name])} for one in corpora}
    record = {"dev": side.join(model.to(args.device), processor, train, dev, data), "recipe": recipe.name}
    side.linker[0].config.provenance |= record | {"settings": public_settings(recipe), "hardware": hardware()}
    if args.should_save:
        model.save_pretrained(output)
        processor.save_pretrained(output)
        write_model_card(output, model.config, processor)
    return side.linker[0].config.provenance
