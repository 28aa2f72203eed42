"""Draws posts as one self-contained page or one image, with each entity and its box in the same colour."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..processing.posts import as_post
from .drawn_post import DrawnPost, drawn_post
from .markup import STYLE, document, section

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


@dataclass
class Page:
    """Shows inline in Jupyter. `str(page)` is the whole document."""

    posts: Sequence[DrawnPost] = field(repr=False)

    def _repr_html_(self) -> str:
        return STYLE + "".join(map(section, self.posts))

    def __str__(self) -> str:
        return document("".join(map(section, self.posts)))

    def save(self, path: str | Path) -> None:
        """An image if the name ends in .png, .jpg or .webp, and otherwise HTML."""
        path = Path(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() in IMAGE_SUFFIXES:
            from .raster import draw_posts  # matplotlib's fonts would slow `import mner`

            draw_posts(self.posts).save(path)
        else:
            path.write_text(str(self), encoding="utf-8")


def render(posts: Any = None, entities: Sequence[Any] = (), image: Any = None) -> Page:
    """Takes what the pipeline took and what it gave: one post and its entities, or a list of each.

    A post with no text needs only `entities` and `image`. The `spotted` of a tagged row may follow its entities.
    """
    if isinstance(posts, list | tuple):
        if image is not None or len(posts) != len(entities):
            raise ValueError("a list of posts takes one list of entities for each, and carries its images in the posts")
        return Page([drawn_post(as_post(post), found) for post, found in zip(posts, entities, strict=True)])
    post = as_post("" if posts is None else posts)
    return Page([drawn_post(post if image is None else replace(post, image=image), entities)])
