"""What a run is made from, and whether and where it may go on in a folder that is not empty."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from ..data.corpora.catalog import Corpus
from ..data.corpora.rows import Row
from ..data.row_images import has_image
from ..hub.storage import atomic, model_identity
from .recipe import Recipe, RunSettings

INPUTS_FILE = "run_inputs.json"
STATE_FILE = "trainer_state.json"  # the last file that the Trainer writes to a checkpoint
PLACES = ("data_dir", "images_dir", "cache_dir")  # what they hold is compared, not where they are
MODELS = ("init_from", "encoder", "teacher", "grounder", "linker")
# A run may be made longer, and may log, save and evaluate in other ways.
TRAINER_SETTINGS = ("seed", "data_seed", "learning_rate", "lr_scheduler_type", "warmup_steps", "weight_decay", "optim")


def _images_hash(rows: list[Row]) -> str:
    hashed = hashlib.sha256()
    for at, row in enumerate(rows):
        if has_image(row):
            hashed.update(b"%d:" % at + (row["image"]["bytes"] or Path(row["image"]["path"]).read_bytes()))
    return hashed.hexdigest()[:16]


def run_inputs(recipe: Recipe, corpora: list[Corpus], args: TrainingArguments) -> dict[str, Any]:
    usual, inputs, types = asdict(RunSettings()), dict[str, Any](), set[str]()
    for corpus in corpora:
        rows = [row for split in ("train", "validation") if split in corpus.splits for row in corpus.rows(split)]
        types.update(entity["type"] for row in rows for entity in row.get("entities", ()))
        inputs |= {f"the files of {corpus.name}": corpus.data_hash, f"the images of {corpus.name}": _images_hash(rows)}
    run = {key: value for key, value in asdict(recipe.run).items() if key not in PLACES and value != usual[key]}
    run |= {key: model_identity(run[key]) for key in MODELS if key in run}
    trainer = {key: getattr(args, key) for key in TRAINER_SETTINGS}
    trainer["the posts in a step"] = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
    return json.loads(json.dumps({"the types": sorted(types)} | inputs | run | recipe.model | trainer))


def _is_whole(checkpoint: Path) -> bool:
    try:
        return "global_step" in json.loads((checkpoint / STATE_FILE).read_bytes())
    except (OSError, ValueError):
        return False


def _last_whole_checkpoint(folder: Path) -> Path | None:
    steps = {path: path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*")}
    whole = [path for path, step in steps.items() if step.isdecimal() and _is_whole(path)]
    return max(whole, key=lambda path: int(steps[path]), default=None)


def _check_empty(folder: Path) -> None:
    if folder.is_dir() and any(path.name != INPUTS_FILE for path in folder.iterdir()):
        if (folder / "config.json").exists():
            raise FileExistsError(f"{folder} holds a model; choose a new output_dir")
        stopped = ", or add --resume_from_checkpoint true to go on with the run that stopped there"
        raise FileExistsError(
            f"{folder} is not empty; choose a new output_dir" + stopped * (folder / INPUTS_FILE).exists()
        )


def find_checkpoint(output_dir: Path, resume: bool | str | None) -> Path | None:
    """The checkpoint to go on from. A run that stopped before it had a whole one starts again."""
    if resume is True:
        found = _last_whole_checkpoint(output_dir)
        if found is None and ((output_dir / "config.json").exists() or not (output_dir / INPUTS_FILE).exists()):
            raise FileNotFoundError(f"{output_dir} has no checkpoint to resume from")
        return found
    if resume and not _is_whole(Path(resume)):
        raise FileNotFoundError(f"{resume} is no whole checkpoint; --resume_from_checkpoint true finds the last one")
    if not resume or Path(resume).resolve().parent != output_dir.resolve():
        _check_empty(output_dir)
    return Path(resume).resolve() if resume else None


def check_same_inputs(folder: Path, inputs: dict[str, Any]) -> None:
    if not (folder / INPUTS_FILE).is_file():
        raise FileNotFoundError(
            f"{folder} has no {INPUTS_FILE}, so it cannot be told whether this is the same run; "
            "train into a new output_dir, without --resume_from_checkpoint"
        )
    stored = json.loads((folder / INPUTS_FILE).read_bytes())
    differences = [
        f"{key} ({stored.get(key, 'the default')!s:.200} then, {inputs.get(key, 'the default')!s:.200} now)"
        for key in stored | inputs
        if stored.get(key) != inputs.get(key)
    ]
    if differences:
        raise ValueError(
            f"the run in {folder} differs from this one in {'; '.join(differences)}. "
            "Train into a new output_dir, without --resume_from_checkpoint"
        )


def record_inputs(output_dir: Path, inputs: dict[str, Any]) -> None:
    with atomic(output_dir / INPUTS_FILE) as draft:
        draft.write_text(json.dumps(inputs, indent=1) + "\n", encoding="utf-8")
