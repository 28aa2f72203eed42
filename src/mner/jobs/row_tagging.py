"""Tags the rows of a file so that one bad row costs only itself."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PIL import Image

from ..catalogue.descriptions import sentence_encoder
from ..data.post_files import file_version
from ..data.tables.image_cells import images_in, why_missing
from ..hub.storage import digest
from ..inference.pipeline_mner import PortablePipeline
from ..processing.call_options import CallOptions
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, is_url
from ..processing.media.post_pictures import prepare_ahead, raise_for_post
from ..processing.posts import Post, as_post, is_empty_cell
from .row_pictures import measured

Result = dict[str, Any]  # the text's entities, spotted, namesakes, image_sizes, and error or None


@dataclass
class Task:
    post: Post
    error: str | None = None
    image_count: int = 0  # with the refused ones, which `post` drops from its end

    def images_version(self) -> str | None:
        """Changes when one of the post's image files does, or appears."""
        files = [image for image in self.post.images if isinstance(image, Path)]
        return digest([(file, file_version(file)) for file in files]) if files else None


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
    post = Post(text, images[0] if len(images) == 1 else images)
    return Task(post, next(filter(None, refusals), None), len(images))


def try_out(ner: PortablePipeline, options: CallOptions, with_picture: bool = True) -> None:
    """Tags a sound post, which raises for a fault of the model or of the catalogue, and encodes the catalogue."""
    if any(entry.description for entry in options.catalogue or ()):
        sentence_encoder()
    picture = Image.linear_gradient("L") if with_picture and ner.model.grounder is not None else None
    ner.tag([Post("A first post, so that no other pays for it", picture)], options, raise_for_post)


def tag_chunk(ner: PortablePipeline, tasks: list[Task]) -> list[Result]:
    errors = [task.error for task in tasks]

    def note(at: int, error: ImageError) -> None:
        errors[at] = str(error)

    def namesakes(entities: list[dict[str, Any]]) -> list[str]:
        unlisted = (one["word"] for one in entities if one["id"] is None)
        return options.catalogue.ids_spelled(unlisted) if options.catalogue else []

    options = ner.options()
    found = zip(ner.tag([task.post for task in tasks], options, note), errors, strict=True)
    return [
        {"entities": [one for one in entities if one["source"] == "text"], "spotted": spotted, "error": error}
        | {"namesakes": namesakes(entities)}
        for (entities, spotted), error in found
    ]


def _tag_apart(ner: PortablePipeline, tasks: list[Task]) -> list[Result]:
    """Where an image breaks a library in a way that no one foresaw, only its own row goes without it."""
    try:
        return tag_chunk(ner, tasks)
    except (OSError, ImportError):  # a fault of the machine, which every row would meet
        raise
    except Exception as error:
        if not any(task.post.images for task in tasks):
            raise
        if len(tasks) > 1:
            return [result for task in tasks for result in _tag_apart(ner, [task])]
        try_out(ner, ner.options())
        cause = f"its image could not be read: {type(error).__name__}: {error}"
        return tag_chunk(ner, [Task(Post(tasks[0].post.text), cause)])


def tag_whatever_the_images(ner: PortablePipeline, tasks: list[Task]) -> list[Result]:
    numbers, tasks = [at for at, task in enumerate(tasks) if task.post.images], list(tasks)
    sizes: list[list[Any]] = [[None] * task.image_count for task in tasks]
    for at, pending in zip(numbers, prepare_ahead(measured, [tasks[at].post for at in numbers]), strict=True):
        post, own, error = pending.result()
        tasks[at], sizes[at][: len(own)] = replace(tasks[at], post=post, error=tasks[at].error or error), own
    return [result | {"image_sizes": own} for result, own in zip(_tag_apart(ner, tasks), sizes, strict=True)]
