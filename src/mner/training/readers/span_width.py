"""The widest span that a model looks for, as its data asks."""

from collections.abc import Iterable

from ...data.corpora.rows import Row
from ...processing.text.old_splitter import split_tokens
from ...processing.text.words import split_words


def fitting_width(rows: Iterable[Row], at_least: int, max_length: int, keep_urls: bool, running_text: bool) -> int:
    """In words. A span over a third of a window may be cut at the windows' seam, so it widens nothing."""
    width = at_least
    for row in rows:
        if long := [entity for entity in row["entities"] if entity["end"] - entity["start"] > width]:
            words = (split_words if running_text else split_tokens)(row["text"], keep_urls)
            spans = filter(None, (words.covering(entity["start"], entity["end"]) for entity in long))
            width = max([width, *(last - first + 1 for first, last in spans if last - first < max_length // 3)])
    return width
