"""A row's pictures apart from the model: fetched once, and measured."""

from typing import Any, NamedTuple

from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, is_url, measure, open_media
from ..processing.media.post_pictures import MAX_IMAGES
from ..processing.posts import Post


class Measured(NamedTuple):
    post: Post  # with its downloads in place of its URLs, and a gap for each image that cannot be read
    sizes: list[list[int] | None]
    error: str | None


def is_download(image: Any) -> bool:
    return is_url(image) or isinstance(image, PublicUrl)


def measured(post: Post) -> Measured:
    images, error = post.images, None
    sizes: list[list[int] | None] = [None] * len(images)
    if len(images) > MAX_IMAGES:
        return Measured(Post(post.text), sizes, f"it has {len(images)} images, and the limit is {MAX_IMAGES}")
    for at, image in enumerate(images):
        try:
            if image is not None:
                images[at] = open_media(image) if is_download(image) else image
                sizes[at] = list(measure(images[at]).size)
        except ImageError as fault:
            images[at], error = None, error or str(fault)
    return Measured(Post(post.text, images), sizes, error)
