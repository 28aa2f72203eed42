"""A folder of pictures and videos as a table of posts, with the one column `image`."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..hub.storage import digest
from ..processing.media.images import MEDIA_SUFFIXES, open_image
from ..processing.media.videos import demuxer_of
from .post_files import PostFile
from .table_files import Records
from .tables.cells import Record, listed_columns

logger = logging.getLogger(__name__)
HEADER_BYTES = 2**20


def _raise(error: OSError) -> None:
    raise error


def _files(folder: Path) -> Iterator[Path]:
    """Hidden files and folders, where systems keep thumbnails, are left out. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not name.startswith("."))
        yield from (Path(parent, name) for name in folders if Path(parent, name).is_symlink())


def _is_picture(path: Path) -> bool:
    """One that is named as a picture counts even if it is broken, so that its row says so. Downloads may be unnamed."""
    if path.exists() and not path.is_file():
        return False
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return True
    try:
        with path.open("rb") as file:
            return bool(demuxer_of(head := file.read(HEADER_BYTES)) or open_image(head))
    except Exception:  # Pillow's plug-ins raise errors of any kind
        return False


@dataclass
class ImageFolder(PostFile):
    """It is listed once. Each path starts as the folder's does."""

    known: Sequence[str] = ("image",)
    is_pictures_alone: bool = True

    def __post_init__(self) -> None:
        self.header, self.format = ["image"], "folder"
        is_picture = {path: _is_picture(path) for path in sorted(_files(self.path))}
        self.pictures = [path for path in is_picture if is_picture[path]]
        if not self.pictures:
            raise ValueError(f"the folder {self.path} holds no picture or video; for a table of posts, name its file")
        if others := [str(path.relative_to(self.path)) for path in is_picture if not is_picture[path]]:
            logger.warning(f"{self.path}: {len(others):,} left out as no picture: {listed_columns(others[:5])}")

    def records(self) -> Records:
        return ((str(path.relative_to(self.path)), {"image": path.as_posix()}) for path in self.pictures)

    def version(self) -> None:
        return None

    def identity(self) -> str:
        return digest([path.relative_to(self.path) for path in self.pictures])

    def image_cell(self, record: Record, column: str) -> Path:
        """Not as text, in which a `;` or a bracket would make it a list."""
        return Path(record[column]).absolute()

    def is_from_excel(self) -> bool:
        return False
