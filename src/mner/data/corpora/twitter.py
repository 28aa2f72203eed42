"""The Twitter format, also CP-MNER's: CoNLL columns under an `IMGID:` line that names the image."""

from collections.abc import Iterator
from pathlib import Path

from .builder import CorpusBuilder
from .conll import read_columns
from .rows import Row


class ImagePostsBuilder(CorpusBuilder):
    IMAGE_FOLDERS = ("images", "{name}_images", "../{name}_images")

    def read(self, path: Path) -> Iterator[Row]:
        for name, row in read_columns(path, self.config.strict_tags):
            yield row if name is None else row | {"id": name, "image": self.image_of(name)}


class TwitterBuilder(ImagePostsBuilder):
    """The Twitter corpora call their fourth type OTHER or MISC; here it is always MISC."""

    def read(self, path: Path) -> Iterator[Row]:
        for row in super().read(path):
            for entity in row["entities"]:
                entity["type"] = "MISC" if entity["type"] == "OTHER" else entity["type"]
            yield row
