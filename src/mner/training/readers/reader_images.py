"""The image side of a reader's run: regions to fuse."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from accelerate.utils import gather_object
from transformers import TrainingArguments

from ...data.corpora.rows import Row
from ...data.row_images import image_key, prepare_rows
from ...evaluation.scoring import has_boxes
from ...modeling.grounders.grounder_base import Regions
from ..region_cache import CachingRegionFinder, read_regions


def _stored_regions(paths: dict[bytes | str, Path], row: Row) -> Regions | None:
    return None if row["image"] is None else read_regions(paths[image_key(row)])


@torch.no_grad()
def cache_regions(
    finder: CachingRegionFinder,
    train: Sequence[Row],
    dev: Sequence[Row],
    prompts: list[str],
    k: int,
    args: TrainingArguments,
) -> Callable[[Row], Regions | None]:
    """Passes each distinct image through the grounder at most once, shared out among the processes."""
    embedded = finder.embed(prompts)
    rows = list({image_key(row): row for row in (*train, *dev) if row["image"] is not None}.values())
    # The box threshold is chosen later from the dev images' maps, so those are kept.
    boxed_dev = {image_key(row) for row in dev if row["image"] is not None} if has_boxes(dev) else set()
    stored = []
    numbers = range(args.process_index, len(rows), args.world_size)
    for number, (row, prepared) in zip(
        numbers, prepare_rows(finder, [rows[n] for n in numbers], "Finding regions"), strict=True
    ):
        finder.keep_maps = image_key(row) in boxed_dev
        stored.append((number, finder.store_regions(prepared, prompts, embedded, k)))
    paths = {image_key(rows[number]): path for number, path in gather_object(stored)}
    return partial(_stored_regions, paths)  # a loader's workers may have to unpickle it
