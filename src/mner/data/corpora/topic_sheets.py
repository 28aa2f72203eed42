"""The model-labelled sheets in topics/: for each topic its labels, then lines of text marked as `[span|label]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..text_files import read_lines
from .builder import CorpusBuilder
from .rows import MARKED_FEATURES, Row, text_row

FOLDER = Path(__file__).parent / "topics"
MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]|]+)\]")
LABEL = re.compile(r"- ([^<:]+?)(?: < ([^:]+?))?(?: : (.+))?")


@dataclass
class Topic:
    broader: dict[str, str | None] = field(default_factory=dict)  # for every label of the topic
    descriptions: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)


def _marked_row(source: str, line: str, topic: Topic) -> Row:
    text, spans, at = "", [], 0
    for mark in MARK.finditer(line):
        if mark[2] not in topic.broader:
            raise ValueError(f"{source}: the label {mark[2]!r} is not in its topic's list")
        text += line[at : mark.start()]
        spans.append((len(text), len(text) + len(mark[1]), mark[2]))
        text, at = text + mark[1], mark.end()
    if re.search(r"[\[\]|]", text := text + line[at:]):
        raise ValueError(f"{source}: a bracket or bar is not part of a [span|label]")
    return text_row(source, text, spans) | {"marked_types": list(topic.broader)}


def read_topics(path: Path) -> list[Topic]:
    topics: list[Topic] = []
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if line.startswith("## "):
            topics.append(Topic())
        elif label := LABEL.fullmatch(line):
            topics[-1].broader[label[1]] = label[2]
            topics[-1].descriptions |= {label[1]: label[3]} if label[3] else {}
        elif line:
            topics[-1].rows.append(_marked_row(f"{path.name}, line {number}", line, topics[-1]))
    return topics


def topics_in(folder: Path = FOLDER / "train") -> list[Topic]:
    return [topic for sheet in sorted(folder.glob("*.txt")) for topic in read_topics(sheet)]


class TopicsBuilder(CorpusBuilder):
    FEATURES = MARKED_FEATURES

    def split_files(self) -> dict[str, Path]:
        return {"train": self.folder / "train", "validation": self.folder / "dev"}

    def source_files(self) -> list[Path]:
        return sorted(self.folder.glob("*/*.txt"))

    def read(self, path: Path) -> Iterator[Row]:
        return (row for topic in topics_in(path) for row in topic.rows)
