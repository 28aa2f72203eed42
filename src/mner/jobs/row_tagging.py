"""Tags the rows of a file so that one bad row costs only itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..data.tables.cells import images_in
from ..inference.pipeline_mner import PortablePipeline
from ..processing.media.images import ImageError, is_url
from ..processing.posts import Post, as_post, is_empty_cell

Result = dict[str, Any]  # entities, error or None, and spotted if there is a watch list


@dataclass
class Task:
    post: Post
    error: str | None = None


def make_task(text: Any, image: Any, folder: Path, fetch_urls: bool) -> Task:
    """`image` is a cell or a list of cells. Paths are relative to `folder`, and an empty cell is no image."""
    try:
        text = as_post({"text": "" if is_empty_cell(text) else text}).text
    except (TypeError, ValueError) as error:
        return Task(Post(""), str(error).partition(";")[0])
    images = images_in(image, folder)
    if not fetch_urls and (url := next(filter(is_url, images), None)):
        return Task(Post(text), f"the image {url[:300]} is a URL; add --fetch_urls to download it")
    return Task(Post(text, images[0] if len(images) == 1 else images))


def chunks_of(tasks: Iterable[Task], size: int) -> Iterator[list[Task]]:
    tasks = iter(tasks)
    while chunk := list(islice(tasks, size)):
        yield chunk


def tag_chunk(ner: PortablePipeline, tasks: list[Task], watch: Sequence[str] = ()) -> list[Result]:
    errors = [task.error for task in tasks]

    def note(at: int, error: ImageError) -> None:
        errors[at] = str(error)

    def spot(at: int) -> list[dict[str, Any]]:
        images = tasks[at].post.images
        if len(images) <= (errors[at] is not None):  # it has none, or its only one has failed
            return []
        try:
            return ner.spot(images, list(watch), on_image_error="skip" if errors[at] else "raise")
        except ImageError as error:
            note(at, error)
            return []

    found = ner.tag([task.post for task in tasks], ner.options(), note)
    spotted = [{"spotted": spot(at)} if watch else {} for at in range(len(tasks))]
    return [{"entities": one, "error": error} | seen for one, error, seen in zip(found, errors, spotted, strict=True)]
