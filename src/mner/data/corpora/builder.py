"""The base of the `datasets` builders: finding the splits' files, and keeping the cache fresh."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from .rows import POST_FEATURES, Row

SPLIT_NAMES = {
    "train": {"train"},
    "validation": {"dev", "valid", "validation", "val", "testa"},
    "test": {"test", "testb"},
}
EXPORT_SUFFIXES = (".json", ".jsonl", ".spacy")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".gif")


def find_splits(folder: Path) -> dict[str, Path]:
    """Each split's file, known by a part of its name: train.txt, eng.testa, mrc-ner.dev. A lone export is train."""
    if not folder.is_dir():
        raise FileNotFoundError(f"the corpus folder {folder} does not exist")
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~")))
    splits = {}
    for split, names in SPLIT_NAMES.items():
        found = [path for path in files if names.intersection(re.split(r"[._ -]", path.name.lower()))]
        if len(found) > 1:
            raise ValueError(f"{folder} has several {split} files, keep one: {', '.join(path.name for path in found)}")
        if found:
            splits[split] = found[0]
    exports = [path for path in files if path.suffix.lower() in EXPORT_SUFFIXES]
    exports = exports or [path for path in files if path.suffix.lower() in (".csv", ".tsv", ".xlsx")]
    if not splits and len(exports) == 1:
        return {"train": exports[0]}
    if not splits:
        shown = ", ".join(path.name for path in files[:10]) or "no files"
        raise FileNotFoundError(f"{folder} has no train.*, dev.* or test.* file; found {shown}")
    return splits


def content_hash(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


@dataclass
class CorpusConfig(datasets.BuilderConfig):
    images_dir: str | None = None
    strict_tags: bool = False
    scheme: str = ""
    fingerprint: str = ""


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Subclasses read one split's file in `read`."""

    BUILDER_CONFIG_CLASS = CorpusConfig
    FEATURES = POST_FEATURES
    IMAGE_FOLDERS: tuple[str, ...] = ("images",)

    def __init__(self, data_dir: str | Path, images_dir: str | Path | None = None, **kwargs: Any) -> None:
        self.folder = Path(data_dir).resolve()
        self.images = self._index_images(images_dir)
        self.data_hash = content_hash(self.source_files())
        # `datasets` would serve old rows after the files, the images or the reading code had changed.
        code = content_hash(sorted(Path(__file__).parents[1].rglob("*.py")))
        listing = [(str(path), path.stat().st_size) for path in self.images.values()]
        inputs = (type(self).__name__, str(self.folder), self.data_hash, code, listing)
        fingerprint = hashlib.sha256(repr(inputs).encode()).hexdigest()
        super().__init__(images_dir=images_dir and str(images_dir), fingerprint=fingerprint, **kwargs)

    def _index_images(self, images_dir: str | Path | None) -> dict[str, Path]:
        if images_dir is not None and not Path(images_dir).is_dir():
            raise FileNotFoundError(f"images_dir {images_dir} does not exist")
        usual = [self.folder / name.format(name=self.folder.name) for name in self.IMAGE_FOLDERS]
        folders = [Path(images_dir)] if images_dir else [folder for folder in usual if folder.is_dir()]
        paths = [path for folder in folders for path in sorted(folder.resolve().iterdir())]
        return {path.stem: path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES}

    def image_of(self, name: str) -> str | None:
        return str(self.images[name]) if name in self.images else None

    def split_files(self) -> dict[str, Path]:
        return find_splits(self.folder)

    def source_files(self) -> list[Path]:
        return list(self.split_files().values())

    def read(self, path: Path) -> Iterator[Row]:
        raise NotImplementedError

    def features(self) -> datasets.Features:
        return self.FEATURES

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=self.features())

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name, gen_kwargs={"path": path}) for name, path in self.split_files().items()]

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, Row]]:  # type: ignore[override]
        number = None
        for number, row in enumerate(self.read(path)):
            yield number, row
        if number is None:
            raise ValueError(f"{path} holds no posts")
