"""The model-labelled sheets in topics/: for each topic its labels, then lines of text marked as `[span|label]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..text_files import read_lines
from .marked_lines import SheetsBuilder, marked_row
from .rows import MARKED_FEATURES, Row

FOLDER = Path(__file__).parent / "topics"
LABEL = re.compile(r"- ([^<:]+?)(?: < ([^:]+?))?(?: : (.+))?")


@dataclass
class Topic:
    broader: dict[str, str | None] = field(default_factory=dict)  # for every label of the topic
    descriptions: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)


def read_topics(path: Path) -> list[Topic]:
    topics: list[Topic] = []
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if line.startswith("## "):
            topics.append(Topic())
        elif label := LABEL.fullmatch(line):
            topics[-1].broader[label[1]] = label[2]
            topics[-1].descriptions |= {label[1]: label[3]} if label[3] else {}
        elif line:
            row = marked_row(f"{path.name}, line {number}", line, topics[-1].broader)
            topics[-1].rows.append(row | {"marked_types": list(topics[-1].broader)})
    return topics


def topics_in(folder: Path = FOLDER / "train") -> list[Topic]:
    return [topic for sheet in sorted(folder.glob("*.txt")) for topic in read_topics(sheet)]


class TopicsBuilder(SheetsBuilder):
    FEATURES = MARKED_FEATURES

    def read(self, path: Path) -> Iterator[Row]:
        return (row for topic in topics_in(path) for row in topic.rows)
