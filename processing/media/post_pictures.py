"""Decodes the pictures of many posts, a few ahead, in worker threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

from ..posts import Post
from .clips import Clip
from .frame_choice import Look, choose_frames
from .images import ImageError, open_media, open_still, reading
from .pixels import PreparedImage

DECODING_THREADS = 4
MAX_IMAGES = 20
NO_GROUNDER = (
    "this model has no grounder, so it takes no image; leave out images=False, or train with `grounder: builtin`"
)
Ready = TypeVar("Ready")
Prepare = Callable[[Any], PreparedImage]
Pictures = dict[int, PreparedImage]  # of one post, by their place in it
OnImageError = Callable[[int, ImageError], None]  # given the post's number; if it returns, that image is left out


def raise_for_post(number: int, error: ImageError) -> None:
    raise ImageError(f"post {number}: {error}")


def prepare_ahead(prepare: Callable[[Any], Ready], sources: Iterable[Any]) -> Iterator[Future[Ready]]:
    with ThreadPoolExecutor(DECODING_THREADS) as pool:
        ahead: deque[Future[Ready]] = deque()
        for source in sources:
            ahead.append(pool.submit(prepare, source))
            if len(ahead) > DECODING_THREADS:
                yield ahead.popleft()
        yield from ahead


def _frames(clip: Clip, looks: Sequence[Look], prepare: Prepare) -> Iterator[PreparedImage]:
    """Decodes the clip a second time, so that only one frame is held."""
    with reading(clip), closing(clip.frames()) as frames:
        for start, end in looks:
            if (frame := next((one for one in frames if one.end > start), None)) is None:
                raise ValueError("it changed while it was read")
            yield replace(prepare(frame.image()), time=start / 1000, duration=(end - start) / 1000)


def _ready(prepare: Prepare, takes_clips: bool, source: Any) -> PreparedImage | Iterator[PreparedImage]:
    media = open_media(source) if takes_clips else open_still(source)
    if not isinstance(media, Clip):
        return prepare(media)
    with reading(media):
        return _frames(media, choose_frames(media), prepare)


def _in_turn(own: Iterable[tuple[int, Future[Any]]], number: int, on_error: OnImageError) -> Iterator[Pictures]:
    stills, clips = dict[int, Any](), dict[int, Any]()
    for at, future in own:
        try:
            ready = future.result()
        except ImageError as error:
            on_error(number, error)
        else:
            (stills if isinstance(ready, PreparedImage) else clips)[at] = ready
    if stills:
        yield stills
    for at, frames in clips.items():
        try:
            yield from ({at: frame} for frame in frames)
        except ImageError as error:
            on_error(number, error)


def pictures_of(
    posts: Sequence[Post], prepare: Prepare | None, on_error: OnImageError, takes_clips: bool = True
) -> Iterator[tuple[int, Pictures]]:
    """A post's number with all its stills, and then with each chosen frame of its clips alone.

    `prepare` is None for a model that takes no picture.
    """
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
    futures = prepare_ahead(partial(_ready, prepare, takes_clips), (image for *_, image in sources))
    for number, own in groupby(zip(sources, futures, strict=True), lambda item: item[0][0]):
        for pictures in _in_turn(((at, future) for (_, at, _), future in own), number, on_error):
            yield number, pictures
