"""Twitter-GMNER: the Twitter format in txt/, and the visible entities' boxes in xml/<IMGID>.xml."""

from collections.abc import Iterator
from pathlib import Path

from .builder import find_splits
from .rows import Row
from .twitter import TwitterBuilder
from .voc import read_boxes


class GmnerBuilder(TwitterBuilder):
    IMAGE_FOLDERS = ("images", "../twitter2015_images", "../twitter2017_images")

    def split_files(self) -> dict[str, Path]:
        return find_splits(self.folder / "txt")

    def source_files(self) -> list[Path]:
        return super().source_files() + sorted(self.folder.glob("xml/*.xml"))

    def read(self, path: Path) -> Iterator[Row]:
        for row in super().read(path):
            # The file's name is the key: the <filename> inside is often wrong. No file means nothing is visible.
            xml = self.folder / "xml" / f"{row['id']}.xml"
            boxes = read_boxes(xml, row["image"]) if xml.exists() else {}
            for entity in row["entities"]:
                entity["boxes"] = boxes.get(row["text"][entity["start"] : entity["end"]], [])
            yield row
