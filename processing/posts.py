"""A post as callers give it, checked and brought to one form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy

MAX_TEXT_CHARACTERS = 2_000_000
_FORMS = 'a post is a string, {"text": ..., "image": ...} or {"words": [...], "image": ...}'


def is_empty_cell(value: object) -> bool:
    """None, a blank string, or what a data frame holds for a missing value: NaN or pandas' NA."""
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or (isinstance(value, Real) and value != value) or type(value).__name__ == "NAType"


def _without_empty_cells(image: Any) -> Any:
    """An empty cell before an image stays as None, so that `image_index` still indexes the caller's list."""
    if isinstance(image, numpy.ndarray) and image.ndim == 1 and image.dtype.kind in "OU":  # a data frame's list cell
        image = image.tolist()
    if not isinstance(image, list | tuple):
        return None if is_empty_cell(image) else image
    images = [None if is_empty_cell(one) else one for one in image]
    while images and images[-1] is None:
        images.pop()
    return images or None


@dataclass
class Post:
    text: str
    image: Any = None
    word_starts: list[int] | None = None  # set when the caller split the words; one more entry than words
    labels: Any = None  # the types to find in this post, in place of the call's

    def __post_init__(self) -> None:
        self.image = _without_empty_cells(self.image)
        self.labels = None if is_empty_cell(self.labels) else self.labels

    @property
    def images(self) -> list[Any]:
        """`image` is one image, a list of them, or None."""
        return list(self.image) if isinstance(self.image, list | tuple) else [] if self.image is None else [self.image]


def word_starts(words: list[str]) -> list[int]:
    """Where each word starts in `" ".join(words)`, and where one more would."""
    return [0, *accumulate(len(word) + 1 for word in words)]


def as_post(given: Any) -> Post:
    if isinstance(given, Post):
        return given
    if isinstance(given, str):
        given = {"text": given}
    if not isinstance(given, Mapping):
        raise TypeError(f"got {type(given).__name__}; {_FORMS}")
    text, words, starts = given.get("text"), given.get("words"), None
    if words is not None:
        if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
            raise TypeError('"words" must be a list of strings')
        if text is not None and text != " ".join(words):
            raise ValueError('"text" and "words" differ; give one of them')
        text, starts = " ".join(words), word_starts(list(words))
    image, images = (_without_empty_cells(given.get(key)) for key in ("image", "images"))
    # A text under another key must not be lost in silence, so a post with no "text" has no key but these.
    is_pictures_alone = "text" in given or given.keys() <= {"image", "images", "labels"}
    if is_empty_cell(text) and is_pictures_alone and (image is not None or images is not None):
        text = text if isinstance(text, str) else ""
    if not isinstance(text, str):
        found = f'"text" is {type(text).__name__}' if "text" in given else f"got the keys {list(given)}"
        raise TypeError(f"{found}; {_FORMS}")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise ValueError(f"the text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}")
    if image is not None and images is not None:
        raise ValueError('the post has both "image" and "images"; give one of them')
    return Post(text, images if image is None else image, starts, given.get("labels"))


def posts_of(text: Any, images: Any) -> list[Post]:
    """With a list of texts, `images` has one item a post: an image, a list of them, or None."""
    is_batch = isinstance(text, list | tuple)
    posts = [as_post(post) for post in (text if is_batch else [text])]
    if images is None:
        return posts
    each = images if is_batch and isinstance(images, list | tuple) else [images]
    if len(each) != len(posts):
        raise ValueError(f"got {len(posts)} texts and {len(each)} images; give None for a post that has none")
    if any(post.images for post in posts):
        raise ValueError("the image is given twice: in the post, and beside it")
    return [replace(post, image=image) for post, image in zip(posts, each, strict=True)]
