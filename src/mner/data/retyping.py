"""Turns a spaced-out corpus post back into text as people type it: "# NBA ' s best !" to "#NBA's best!"."""

from ..processing.posts import word_starts
from .corpora.rows import Row

NO_SPACE_BEFORE = set(".,!?:;)]%…")
NO_SPACE_AFTER = set("#@([$")
APOSTROPHES, CLITICS = set("'’"), {"s", "t", "m", "d", "re", "ve", "ll"}


def _is_joined(words: list[str], at: int) -> bool:
    """Whether no space goes before word `at`."""
    before, word, after = words[at - 1], words[at], "".join(words[at + 1 : at + 2])
    in_contraction = any(
        mark in APOSTROPHES and rest.lower() in CLITICS for mark, rest in ((word, after), (before, word))
    )
    return in_contraction or before in NO_SPACE_AFTER or (bool(word) and set(word) <= NO_SPACE_BEFORE)


def retype(row: Row) -> Row:
    if (words := row["words"]) is None:
        return row
    text, moved = "", dict[int, int]()
    for at, (word, start) in enumerate(zip(words, word_starts(words), strict=False)):
        text += "" if at == 0 or _is_joined(words, at) else " "
        moved |= {start + inside: len(text) + inside for inside in range(len(word) + 1)}
        text += word
    entities = [entity | {"start": moved[entity["start"]], "end": moved[entity["end"]]} for entity in row["entities"]]
    return row | {"text": text, "words": None, "entities": entities}
