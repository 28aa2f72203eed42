"""This project's labels for some tweets of `tweets_unlabelled`. The package holds their hashes and offsets, no text.

They are model-labelled, by the conventions of `posts`, and chosen where `base` and `small` were unsure or disagreed.
"""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from ..text_files import read_json_lines
from .builder import CorpusBuilder
from .rows import Row, text_row

LABELS = {split: Path(__file__).parent / "tweet_labels" / f"{split}.jsonl" for split in ("train", "validation")}


def tweet_hash(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


class LabelledTweetsBuilder(CorpusBuilder):
    def split_files(self) -> dict[str, Path]:
        return LABELS

    def source_files(self) -> list[Path]:
        return [super().split_files()["train"], *LABELS.values()]

    def read(self, path: Path) -> Iterator[Row]:
        tweets, spans = self.source_files()[0], {record["hash"]: record["spans"] for _, record in read_json_lines(path)}
        for number, record in read_json_lines(tweets):
            if (own := spans.pop(tweet_hash(record["text"]), None)) is not None:
                yield text_row(f"{tweets.name}, line {number}", record["text"], own)
        if spans:
            raise ValueError(
                f"{tweets} lacks {len(spans):,} of the labelled tweets; it must hold TweetEval's as they are"
            )
