"""The image side of a reader's run: regions to fuse, and the box threshold."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from accelerate.utils import gather_object

from ...data.corpora.rows import Row
from ...data.row_images import has_image, image_key, prepare_rows
from ...evaluation.grounded_metrics import best_box_threshold
from ...evaluation.scoring import has_boxes, predict_rows
from ...inference.pipeline_mner import PortablePipeline
from ...modeling.grounders.grounder_base import Regions
from ..region_cache import CachingRegionFinder, read_regions


@torch.no_grad()
def cache_regions(
    finder: CachingRegionFinder, train: Sequence[Row], dev: Sequence[Row], prompts: list[str], k: int, args: Any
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
    return lambda row: None if row["image"] is None else read_regions(paths[image_key(row)])


def choose_box_threshold(
    model: Any, processor: Any, finder: CachingRegionFinder, dev: Sequence[Row]
) -> dict[str, float]:
    """Sets the model's box threshold from the dev posts that have images, if any has a gold box."""
    rows = [row for row in dev if has_image(row)]
    if not has_boxes(rows):
        return {}
    ner = PortablePipeline(model, processor, device=model.device)
    ner.region_finder, finder.keep_maps = finder, True
    found = predict_rows(ner, rows, box_threshold=0)
    model.config.box_threshold, f1 = best_box_threshold(found, [row["entities"] for row in rows])
    return {"box_threshold": model.config.box_threshold, "gmner_f1": f1}
