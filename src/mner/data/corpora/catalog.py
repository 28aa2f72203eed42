"""The corpora by name, loading one as a `DatasetDict`, and exporting it to Parquet."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import pyarrow
from datasets.exceptions import DatasetGenerationError
from datasets.table import embed_table_storage

from ...modeling.base_classes import check_choice
from ..text_files import read_lines
from .builder import EXPORT_SUFFIXES, SPLIT_NAMES, CorpusBuilder, content_hash, find_splits
from .conll import ConllBuilder
from .flickr import FlickrCaptionsBuilder, FlickrPhrasesBuilder
from .gmner import GmnerBuilder
from .labelled_tweets import LabelledTweetsBuilder
from .records import RecordsBuilder, fitted, record_features, rows_from_records
from .rows import PHRASE_FEATURES, POST_FEATURES, Row, trimmed
from .table_records import is_table
from .token_corpora import SCHEMES, TokenBuilder
from .topic_sheets import FOLDER as TOPICS_FOLDER
from .topic_sheets import TopicsBuilder
from .twitter import ImagePostsBuilder, TwitterBuilder
from .written_posts import FOLDER as WRITTEN_FOLDER
from .written_posts import WrittenPostsBuilder

JSON_START = re.compile(r'\s*(\[\s*(\{\s*)?$|(\[\s*)?\{\s*")')


class OwnDataBuilder(RecordsBuilder, ImagePostsBuilder):
    """JSON records, a table or columns, whichever a file holds."""

    def read(self, path: Path) -> Iterator[Row]:
        lines = (line for line in read_lines(path) if line.strip())
        has_records = path.suffix.lower() in EXPORT_SUFFIXES or is_table(path) or JSON_START.match(next(lines, ""))
        return (RecordsBuilder if has_records else ImagePostsBuilder).read(self, path)


class LogosBuilder(OwnDataBuilder):
    def split_files(self) -> dict[str, Path]:
        """Beside each split lies a catalogue of the same name."""
        return {split: self.folder / f"{split}.jsonl" for split in ("train", "test")}


BUILDERS: dict[str, Callable[..., CorpusBuilder]] = {
    "twitter2015": TwitterBuilder,
    "twitter2017": TwitterBuilder,
    "twitter_gmner": GmnerBuilder,
    "cp_mner": ImagePostsBuilder,
    "conll2003": ConllBuilder,
    "genia": OwnDataBuilder,
    "ace2004": OwnDataBuilder,
    "ace2005": OwnDataBuilder,
    "flickr30k_entities": FlickrCaptionsBuilder,
    "flickr30k_phrases": FlickrPhrasesBuilder,
    "posts": OwnDataBuilder,
    "logos10": LogosBuilder,
    "logos27": OwnDataBuilder,
    **{name: partial(TokenBuilder, scheme=name) for name in SCHEMES},
    "topics": lambda _, *others, **options: TopicsBuilder(TOPICS_FOLDER, *others, **options),
    "tweets_labelled": LabelledTweetsBuilder,
    "posts_written": lambda _, *others, **options: WrittenPostsBuilder(WRITTEN_FOLDER, *others, **options),
    "own": OwnDataBuilder,
}
FOLDER_NAMES = {"flickr30k_phrases": "flickr30k_entities", "tweets_labelled": SCHEMES["tweets_unlabelled"].folder}
FOLDER_NAMES |= {name: scheme.folder for name, scheme in SCHEMES.items()}


@dataclass
class Corpus:
    name: str
    splits: datasets.DatasetDict
    data_hash: str
    files: tuple[Path, ...] = ()

    def counts(self) -> dict[str, dict[str, int]]:
        counts = {}
        for split in map(str, self.splits):
            rows = self.rows(split)
            key = "phrases" if "phrases" in rows[0] else "entities"
            images = sum(row["image"] is not None for row in rows)
            counts[split] = {"rows": len(rows), key: sum(len(row[key]) for row in rows), "images": images}
        return counts

    def rows(self, split: str) -> list[Row]:
        """A split's rows, with the images left undecoded."""
        name = next((name for name, aliases in SPLIT_NAMES.items() if split in aliases), split)
        if name not in self.splits:
            raise ValueError(f"the corpus {self.name} has no {split} split; it has {', '.join(map(str, self.splits))}")
        if not len(self.splits[name]):
            raise ValueError(f"the {split} split of the corpus {self.name} is empty")
        return [trimmed(row) if "entities" in row else row for row in self.splits[name].to_list()]


def from_dataset(
    splits: Any, name: str = "own", strict_tags: bool = False, files: Mapping[str, Path] | None = None
) -> Corpus:
    """A `datasets` dataset in our own columns, or in any record layout, such as `tokens` and `ner_tags`."""
    converted = datasets.DatasetDict()
    for given, rows in ({"train": splits} if isinstance(splits, datasets.Dataset) else splits).items():
        split = next((split for split, aliases in SPLIT_NAMES.items() if given in aliases), given)
        place = files[given].name if files else split
        is_ours = any(rows.features.keys() >= ours.keys() for ours in (POST_FEATURES, PHRASE_FEATURES))
        if is_ours and strict_tags:
            raise ValueError(f"{place} holds spans and no tags, so --strict_tags needs the corpus's own files")
        converted[split] = rows if is_ours else _convert(rows, place, strict_tags)
    fingerprint = datasets.fingerprint.Hasher.hash([rows._fingerprint for rows in converted.values()])
    return Corpus(name, converted, fingerprint)


def _convert(rows: datasets.Dataset, place: str, strict_tags: bool) -> datasets.Dataset:
    if isinstance(rows.features.get("image"), datasets.Image):
        rows = rows.cast_column("image", datasets.Image(decode=False))
    names = dict(enumerate(getattr(getattr(rows.features.get("ner_tags"), "feature", None), "names", [])))
    records = rows.to_list()
    for record in records if names else []:
        record["ner_tags"] = [names.get(tag, tag) for tag in record["ner_tags"]]
    placed = ((f"{place}, row {number}", record) for number, record in enumerate(records, 1))
    converted = list(rows_from_records(placed, strict_tags))
    tells = any("visible" in entity for row in converted for entity in row["entities"])
    features = record_features(tells)
    return datasets.Dataset.from_list([fitted(row, features) for row in converted], features=features)


def _load_parquet(name: str, folder: Path, strict_tags: bool) -> Corpus:
    files, splits = find_splits(folder), {}
    for split, path in files.items():
        try:
            splits[split] = datasets.Dataset.from_parquet(str(path))
        except (pyarrow.ArrowException, DatasetGenerationError) as error:
            raise ValueError(f"{path} is not a Parquet file that can be read: {error.__cause__ or error}") from error
    return Corpus(name, from_dataset(splits, name, strict_tags, files).splits, content_hash(files.values()))


def load_corpus(name: str, data_dir: str | Path, images_dir: str | Path | None = None, **options: Any) -> Corpus:
    """`data_dir` is the corpus's folder, or one that holds a folder of its name. Parquet exports are read too."""
    check_choice("corpus", name, BUILDERS)
    nested = Path(data_dir) / FOLDER_NAMES.get(name, name)
    folder = nested if nested.is_dir() else Path(data_dir)
    strict_tags = options.get("strict_tags", False)
    for place in (folder / "data", folder):
        if any(place.glob("*.parquet")):
            return _load_parquet(name, place, strict_tags)
    if (folder / "dataset_dict.json").exists():
        return from_dataset(datasets.load_from_disk(str(folder)), name, strict_tags)
    builder = BUILDERS[name](folder, images_dir, **options)
    try:
        builder.download_and_prepare()
    except DatasetGenerationError as error:
        raise (error.__cause__ or error) from None
    return Corpus(name, builder.as_dataset(), builder.data_hash, tuple(builder.split_files().values()))


def export_corpus(splits: datasets.DatasetDict, output_dir: Path) -> None:
    """Parquet with the images embedded, laid out so that `load_dataset(output_dir)` restores the splits."""
    if output_dir.exists() and any(output_dir.iterdir()):
        raise FileExistsError(f"{output_dir} is not empty; choose a new folder")
    embedded = splits.with_format("arrow").map(embed_table_storage, batched=True, load_from_cache_file=False)
    (output_dir / "data").mkdir(parents=True)
    for split, rows in embedded.with_format(None).items():
        rows.to_parquet(output_dir / "data" / f"{split}-00000-of-00001.parquet")
