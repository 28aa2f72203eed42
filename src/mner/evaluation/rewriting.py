"""A corpus's posts in another case, or with its types under the caller's labels."""

from collections.abc import Callable, Iterable

from ..data.corpora.rows import Row
from ..processing.queries import USUAL_NAMES

CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "upper": str.upper, "title": str.title}


def recased(row: Row, case: str) -> Row:
    """The few letters that grow, as ß does in capitals, would move the offsets; such a post stays as it is."""
    text = CASES[case](row["text"])
    if len(text) != len(row["text"]):
        return row
    return row | {"text": text, "words": row["words"] and list(map(CASES[case], row["words"]))}


def as_labelled(row: Row, labels: Iterable[str]) -> Row:
    """Keeps the gold entities of these labels. PER, LOC and ORG also answer to person, location and organization."""
    names = {usual: label for label in labels for usual, plain in USUAL_NAMES.items() if plain == label}
    names |= {label: label for label in labels}
    entities = [entity | {"type": names[entity["type"]]} for entity in row["entities"] if entity["type"] in names]
    marked = row.get("marked_types")
    return row | {"entities": entities, "marked_types": marked and [names.get(name, name) for name in marked]}
