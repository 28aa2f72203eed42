"""Training, as one call."""

from pathlib import Path
from typing import Any

from ..data.corpora.catalog import from_dataset
from ..hub.upload import upload
from ..hub.write_errors import failed_writes_explained
from .grounders.grounder_run import train_grounder
from .linker.linker_run import train_linker
from .open_types.open_run import train_open
from .readers.reader_run import train_reader
from .recipe import load_recipe
from .resuming import check_same_inputs, find_checkpoint, record_inputs, run_inputs
from .splits import load_corpora

TASKS = {"ner": train_reader, "open": train_open, "linking": train_linker, "grounding": train_grounder}


def train(recipe: str | Path, dataset: Any = None, **settings: Any) -> dict[str, Any]:
    """Runs a recipe, and returns the record of the run. `output_dir` then holds the best checkpoint.

    Args:
        recipe: a YAML file, or the name of an installed recipe.
        dataset: a `datasets` Dataset or DatasetDict to use in place of `data_dir`.
        settings: any of the recipe's settings, to override it.
    """
    loaded = load_recipe(recipe, settings)
    is_grounding = loaded.run.task == "grounding"
    args = loaded.training_arguments("accuracy" if is_grounding else "f1")
    output, resume = Path(args.output_dir), args.resume_from_checkpoint
    checkpoint = find_checkpoint(output, resume)
    args.resume_from_checkpoint = checkpoint and str(checkpoint)
    advice = f"make room for {output} and the caches, then add --resume_from_checkpoint true if training had begun"
    with failed_writes_explained(advice):
        with args.main_process_first(desc="reading the corpora"):
            corpora = load_corpora(loaded) if dataset is None else [from_dataset(dataset, loaded.corpora[0])]
        inputs = run_inputs(loaded, corpora, args)
        if resume:
            check_same_inputs(checkpoint.parent if checkpoint else output, inputs)
        if args.should_save:
            record_inputs(output, inputs)
        record = TASKS[loaded.run.task](loaded, corpora, args)
    if loaded.trainer.get("push_to_hub") and args.should_save:
        repo = args.hub_model_id or output.resolve().name
        upload(output, repo, args.hub_private_repo, loaded.trainer.get("hub_token"), args.hub_revision)
    return record
