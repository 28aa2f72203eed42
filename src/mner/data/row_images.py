"""The images of corpus rows: checking that they are there, and viewing them with errors that name the row."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from tqdm.auto import tqdm

from ..perception.perceiver import Perceiver, Shown
from ..processing.media.images import ImageError, is_url
from ..processing.media.pixels import PreparedImage
from ..processing.media.post_pictures import prepare_ahead
from .corpora.rows import Row

logger = logging.getLogger(__name__)


def has_image(row: Row) -> bool:
    image = row["image"]
    if image is None or image["bytes"] is not None:
        return image is not None
    return not is_url(image["path"]) and Path(image["path"]).is_file()


def check_images(rows: Sequence[Row], allow_missing: bool) -> None:
    """Stops if images are missing, unless that is allowed; those rows then have no image."""
    missing = [row for row in rows if not has_image(row)]
    if not missing:
        return
    message = f"{len(missing)} of {len(rows)} posts have no image (the first: {missing[0]['source']})"
    if not allow_missing:
        raise FileNotFoundError(f"{message}; set images_dir, or allow_missing_images true to go on without them")
    logger.warning(message)
    for row in missing:
        row["image"] = None


def image_key(row: Row) -> bytes | str:
    return row["image"]["bytes"] or row["image"]["path"]


def prepare_rows(eyes: Perceiver, rows: Sequence[Row], label: str) -> Iterator[tuple[Row, PreparedImage]]:
    images = prepare_ahead(eyes.prepare, (row["image"] for row in rows))
    for row, pending in zip(tqdm(rows, desc=label, unit="image", leave=False), images, strict=True):
        try:
            yield row, pending.result()
        except ImageError as error:
            raise ImageError(f"{row['source']}: {error}") from error


def perceive_rows(eyes: Perceiver, rows: Sequence[Row], label: str) -> Iterator[tuple[Row, Shown]]:
    pending = prepare_rows(eyes, rows, label)
    while batch := list(islice(pending, eyes.batch_size)):
        yield from zip((row for row, _ in batch), eyes.perceive([prepared for _, prepared in batch]), strict=True)
