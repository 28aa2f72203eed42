"""The image side of a reader's run: regions to fuse, kept on disk."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from accelerate.utils import gather_object
from safetensors.torch import load_file, save_file
from transformers import TrainingArguments

from ...data.corpora.rows import Row
from ...data.row_images import image_key, perceive_rows
from ...hub.storage import atomic, cache_folder, digest, weights_digest
from ...modeling.grounders.grounder_base import Regions
from ...perception.perceiver import Perceiver
from ...processing.media.images import read_bytes


def _stored_regions(paths: dict[bytes | str, Path], row: Row) -> Regions | None:
    return None if row["image"] is None else Regions(**load_file(paths[image_key(row)]))


@torch.no_grad()
def cache_regions(
    eyes: Perceiver, rows: Sequence[Row], prompts: list[str], k: int, cache_dir: str | None, args: TrainingArguments
) -> Callable[[Row], Regions | None]:
    """Passes each distinct image through the grounder at most once, shared out among the processes."""
    config = eyes.grounder.config
    settings = (config.image_size, config.nms_iou, getattr(config, "crop_size", None), prompts, k)
    name = f"regions-{eyes.encoders.arithmetic}-{digest(weights_digest(eyes.grounder.state_dict()), settings)}"
    folder = Path(cache_dir or cache_folder("pictures")) / name
    own = list({image_key(row): row for row in rows if row["image"] is not None}.values())
    own = own[args.process_index :: args.world_size]
    paths = {image_key(row): folder / f"{digest(read_bytes(row['image']))}.safetensors" for row in own}
    for row, shown in perceive_rows(
        eyes, [row for row in own if not paths[image_key(row)].exists()], "Finding regions"
    ):
        with atomic(paths[image_key(row)]) as draft:
            save_file(
                {part: tensor.contiguous() for part, tensor in eyes.regions(shown, prompts, k)._asdict().items()}, draft
            )
    return partial(_stored_regions, dict(gather_object(list(paths.items()))))  # a loader's workers may unpickle it
