"""Tags the rows of a file so that one bad row costs only itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.tables.image_cells import images_in, why_missing
from ..hub.storage import digest
from ..inference.pipeline_mner import PortablePipeline
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, is_url, load_image, read_bytes
from ..processing.posts import Post, as_post, is_empty_cell

ROWS_PER_CHUNK = 512
IMAGES_PER_CHUNK = 4  # an image takes up to a second; the bar moves, and the journal grows, a chunk at a time
Result = dict[str, Any]  # entities, error or None, and spotted if there is a watch list


@dataclass
class Task:
    post: Post
    error: str | None = None

    def images_version(self) -> str | None:
        """Changes when one of the post's image files does, or appears."""
        files = [image for image in self.post.images if isinstance(image, Path)]
        return digest([(file, file_version(file)) for file in files]) if files else None


def file_version(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


@dataclass(frozen=True)
class ImageAccess:
    """Where a row's images may come from. A stranger may have written the row, so its URLs reach no private address."""

    folder: Path
    fetch_urls: bool = False
    allow_private_urls: bool = False

    def refusal(self, image: Any) -> str | None:
        if is_url(image) and not self.fetch_urls:
            return f"the image {image[:300]} is a URL; add --fetch_urls to download it"
        return why_missing(image, self.folder) if isinstance(image, Path) else None

    def source(self, image: Any) -> Any:
        return PublicUrl(image) if is_url(image) and not self.allow_private_urls else image


def make_task(text: Any, image_cells: list[Any], access: ImageAccess) -> Task:
    """A refused image leaves a gap, so that `image_index` still counts the row's images."""
    try:
        text = as_post({"text": "" if is_empty_cell(text) else text}).text
    except (TypeError, ValueError) as error:
        return Task(Post(""), str(error).partition(";")[0])
    images = images_in(image_cells, access.folder)
    refusals = list(map(access.refusal, images))
    images = [None if refusal else access.source(image) for image, refusal in zip(images, refusals, strict=True)]
    return Task(Post(text, images[0] if len(images) == 1 else images), next(filter(None, refusals), None))


def _readable(image: Any) -> Any:
    try:
        source = image if isinstance(image, Path) else read_bytes(image)  # a URL is fetched once
        load_image(source, min_side=16)
    except (OSError, ValueError):
        return None
    return source


def drawable(post: Post) -> Post:
    """The post with a gap for each image that cannot be read."""
    return Post(post.text, [_readable(image) for image in post.images])


def chunks_of(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    chunk, images = list[Task](), 0
    for task in tasks:
        chunk.append(task)
        images += len(task.post.images)
        if len(chunk) >= ROWS_PER_CHUNK or images >= IMAGES_PER_CHUNK:
            yield chunk
            chunk, images = [], 0
    if chunk:
        yield chunk


def tag_whatever_the_images(ner: PortablePipeline, tasks: list[Task]) -> list[Result]:
    """Where an image breaks a library in a way that no one foresaw, only its own row goes without it."""
    try:
        return tag_chunk(ner, tasks)
    except (OSError, ImportError):  # a fault of the machine, which every row would meet
        raise
    except Exception as error:
        if not any(task.post.images for task in tasks):
            raise
        if len(tasks) > 1:
            return [result for task in tasks for result in tag_whatever_the_images(ner, [task])]
        cause = f"its image could not be read: {type(error).__name__}: {error}"
        return tag_chunk(ner, [Task(Post(tasks[0].post.text), cause)])


def tag_chunk(ner: PortablePipeline, tasks: list[Task]) -> list[Result]:
    errors = [task.error for task in tasks]

    def note(at: int, error: ImageError) -> None:
        errors[at] = str(error)

    found = zip(ner.tag([task.post for task in tasks], options := ner.options(), note), errors, strict=True)
    return [
        {"entities": own, "error": error} | ({"spotted": seen} if options.catalogue else {})
        for (own, seen), error in found
    ]
