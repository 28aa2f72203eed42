"""Decodes the pictures of many posts, a few ahead, in worker threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from typing import Any

from ..posts import Post
from .images import ImageError
from .pixels import PreparedImage

DECODING_THREADS = 4
MAX_IMAGES = 20
NO_GROUNDER = (
    "this model has no grounder, so it takes no image; leave out images=False, or train with `grounder: builtin`"
)
Prepare = Callable[[Any], PreparedImage]
Pictures = dict[int, PreparedImage]  # of one post, by their place in it
OnImageError = Callable[[int, ImageError], None]  # given the post's number; if it returns, that image is left out


def raise_for_post(number: int, error: ImageError) -> None:
    raise ImageError(f"post {number}: {error}")


def prepare_ahead(prepare: Prepare, sources: Iterable[Any]) -> Iterator[Future[PreparedImage]]:
    with ThreadPoolExecutor(DECODING_THREADS) as pool:
        ahead: deque[Future[PreparedImage]] = deque()
        for source in sources:
            ahead.append(pool.submit(prepare, source))
            if len(ahead) > DECODING_THREADS:
                yield ahead.popleft()
        yield from ahead


def pictures_of(
    posts: Sequence[Post], prepare: Prepare | None, on_error: OnImageError
) -> Iterator[tuple[int, Pictures]]:
    """The number and the pictures of each post that has any. `prepare` is None for a model that takes none."""
    sources = []
    for number, post in enumerate(posts):
        if post.images and prepare is None:
            on_error(number, ImageError(NO_GROUNDER))
        elif len(post.images) > MAX_IMAGES:
            on_error(number, ImageError(f"it has {len(post.images)} images, and the limit is {MAX_IMAGES}"))
        else:
            sources += [(number, at, image) for at, image in enumerate(post.images) if image is not None]
    if not sources or prepare is None:
        return
    pending = zip(sources, prepare_ahead(prepare, (image for *_, image in sources)), strict=True)
    for number, own in groupby(pending, lambda item: item[0][0]):
        pictures = {}
        for (_, at, _), future in own:
            try:
                pictures[at] = future.result()
            except ImageError as error:
                on_error(number, error)
        if pictures:
            yield number, pictures
