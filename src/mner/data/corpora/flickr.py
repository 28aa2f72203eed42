"""Flickr30K Entities, as captions with typed and boxed spans, or as phrases to ground."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..text_files import read_lines
from .builder import CorpusBuilder
from .rows import PHRASE_FEATURES, Row, word_row
from .voc import read_boxes

PHRASE_OR_WORD = re.compile(r"\[/EN#(\d+)/(\S+) ([^\]]+)\]|\S+")


class FlickrCaptionsBuilder(CorpusBuilder):
    """A row a caption. A phrase with several types takes the first; phrases marked not visual are no entities."""

    IMAGE_FOLDERS = ("flickr30k-images", "images")

    def source_files(self) -> list[Path]:
        labels = [*self.folder.glob("Sentences/*.txt"), *self.folder.glob("Annotations/*.xml")]
        return super().source_files() + sorted(labels)

    def read(self, path: Path) -> Iterator[Row]:
        for name in "".join(read_lines(path)).split():
            yield from self.captions(name)

    def captions(self, name: str) -> Iterator[Row]:
        image = self.image_of(name)
        boxes = read_boxes(self.folder / "Annotations" / f"{name}.xml", image)
        for number, line in enumerate(read_lines(self.folder / "Sentences" / f"{name}.txt"), 1):
            words: list[str] = []
            spans, chains = [], []
            for found in PHRASE_OR_WORD.finditer(line):
                start = len(words)
                words += (found[3] or found[0]).split()
                if found[1] not in (None, "0") and not found[2].startswith("notvisual"):
                    spans.append((start, len(words), found[2].split("/")[0]))
                    chains.append(found[1])
            row = word_row(f"Sentences/{name}.txt, line {number}", words, spans)
            for entity, chain in zip(row["entities"], chains, strict=True):
                entity["boxes"] = boxes.get(chain, [])
            if words:
                yield row | {"id": f"{name}#{number}", "image": image}


class FlickrPhrasesBuilder(FlickrCaptionsBuilder):
    """A row an image, with every boxed phrase of its captions."""

    FEATURES = PHRASE_FEATURES

    def read(self, path: Path) -> Iterator[Row]:
        for name in "".join(read_lines(path)).split():
            phrases = [
                {
                    "phrase": row["text"][entity["start"] : entity["end"]],
                    "type": entity["type"],
                    "boxes": entity["boxes"],
                }
                for row in self.captions(name)
                for entity in row["entities"]
                if entity["boxes"]
            ]
            if phrases:
                yield {"id": name, "source": f"Sentences/{name}.txt", "phrases": phrases, "image": self.image_of(name)}
