"""Tags the rows of a file so that one bad row costs only itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..processing.images import ImageError, is_data_uri, is_url
from ..processing.posts import Post, as_post

Result = dict[str, Any]  # entities, and error or None


@dataclass
class Task:
    post: Post
    error: str | None = None


def make_task(text: Any, image: Any, folder: Path, fetch_urls: bool) -> Task:
    """Image paths are relative to `folder`, and an empty cell is no image."""
    try:
        post = as_post({"text": "" if text is None else text})
    except (TypeError, ValueError) as error:
        return Task(Post(""), str(error).partition(";")[0])
    if isinstance(image, dict) and image.keys() & {"bytes", "path"}:
        image = image.get("bytes") or image.get("path")
    if isinstance(image, str):
        image = image.strip() or None
    if is_url(image) and not fetch_urls:
        return Task(post, f"the image {image[:300]} is a URL; add --fetch_urls to download it")
    is_path = isinstance(image, str) and not is_url(image) and not is_data_uri(image)
    post.image = folder / image if is_path else image
    return Task(post)


def chunks_of(tasks: Iterable[Task], size: int) -> Iterator[list[Task]]:
    tasks = iter(tasks)
    while chunk := list(islice(tasks, size)):
        yield chunk


def tag_chunk(ner: Any, tasks: list[Task]) -> list[Result]:
    errors = [task.error for task in tasks]

    def note(at: int, error: ImageError) -> None:
        errors[at] = str(error)

    found = ner.tag([task.post for task in tasks], ner.options(), note)
    return [{"entities": entities, "error": error} for entities, error in zip(found, errors, strict=True)]
