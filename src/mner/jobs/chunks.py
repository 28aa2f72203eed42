"""Cuts a job into chunks. The bar moves, and the journal grows, a chunk at a time."""

from collections.abc import Iterable, Iterator
from time import monotonic

from .row_pictures import is_download
from .row_tagging import Task

ROWS_PER_CHUNK = 512
FIRST_IMAGES, MOST_IMAGES = 4, 256
MOST_DOWNLOADS = 32  # they are held in memory
SECONDS_PER_CHUNK = 5


def _next_chunk(tasks: Iterator[Task], most_images: int) -> list[Task]:
    chunk, images, downloads = [], 0, 0
    for task in tasks:
        chunk.append(task)
        images += len(task.post.images)
        downloads += sum(map(is_download, task.post.images))
        if len(chunk) >= ROWS_PER_CHUNK or images >= most_images or downloads >= MOST_DOWNLOADS:
            break
    return chunk


def even_chunks(tasks: Iterable[Task], images: int) -> Iterator[list[Task]]:
    pending = iter(tasks)
    while chunk := _next_chunk(pending, images):
        yield chunk


def paced_chunks(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    """As many images as take a few seconds, going by the last chunk: the more, the more of their work overlaps."""
    pending, wanted = iter(tasks), FIRST_IMAGES
    while chunk := _next_chunk(pending, wanted):
        started = monotonic()
        yield chunk
        if images := sum(len(task.post.images) for task in chunk):
            fitting = int(images * SECONDS_PER_CHUNK / max(monotonic() - started, 1e-3))
            wanted = max(1, min(fitting, 2 * wanted, MOST_IMAGES))
