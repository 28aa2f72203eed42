"""The pictures of a tagged row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..data.tables.cells import cell
from ..data.tables.image_cells import images_in
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, is_url, measure
from .exposure import Size
from .tagged_files import TaggedPost


@dataclass
class RowImages:
    """Where a tagged row has its images, and which URLs may be fetched."""

    columns: Sequence[str]
    folder: Path
    fetch_urls: bool = False
    allow_private_urls: bool = False

    def __post_init__(self) -> None:
        self._opened_size = lru_cache(maxsize=16)(lambda source: measure(source).size)

    def source(self, post: TaggedPost, index: int) -> Any:
        images = images_in([cell(post.record, column) for column in self.columns], self.folder)
        if not 0 <= index < len(images):
            raise ImageError("the row names no such image")
        if is_url(image := images[index]) and not self.fetch_urls:
            raise ImageError("the image is a URL; add --fetch_urls to download it")
        return PublicUrl(image) if is_url(image) and not self.allow_private_urls else image

    def size(self, post: TaggedPost, index: int) -> Size | None:
        """Earlier releases did not write it, so their pictures are opened. None is downloaded for this."""
        if 0 <= index < len(post.image_sizes):
            return post.image_sizes[index]
        with suppress(ImageError):
            if isinstance(source := self.source(post, index), Path | bytes | str) and not is_url(source):
                return self._opened_size(source)
        return None
