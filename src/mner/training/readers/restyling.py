"""Rewrites training posts as people also write them: in another case, over several lines, with other names."""

import random
from collections.abc import Sequence

from ...data.corpora.rows import Row

LINE_UP_SIZES = (2, 3, 4, 5)
HEADING_WORDS = (0, 0, 1, 2, 3)


def _rebuilt(row: Row, text: str, entities: list[Row]) -> Row:
    return row | {"text": text, "words": None, "entities": entities}


def _moved(entity: Row, start: int, end: int) -> Row:
    return entity | {"start": entity["start"] + start, "end": entity["end"] + end}


def _in_case(row: Row, chance: random.Random) -> Row:
    def headline(text: str) -> str:
        return " ".join(word[:1].upper() + word[1:] for word in text.split(" "))

    def shouted(text: str) -> str:
        at = text.find(" ", chance.randrange(len(text) + 1)) + 1
        return chance.choice((text[:at].upper() + text[at:], text[:at] + text[at:].upper()))

    text = chance.choice((str.lower, str.lower, str.upper, str.upper, headline, headline, shouted, str.capitalize))(
        row["text"]
    )
    return _rebuilt(row, text, row["entities"]) if len(text) == len(row["text"]) else row


def _wrapped(row: Row, chance: random.Random) -> Row:
    """A line break in place of a space: between names anywhere, inside one only where prose would wrap."""
    text = row["text"]
    spaces = [
        at
        for at, character in enumerate(text)
        if character == " " and (at > 55 or not any(e["start"] < at < e["end"] for e in row["entities"]))
    ]
    at = chance.choice(spaces or [-1])
    return row if at < 0 else _rebuilt(row, f"{text[:at]}\n{text[at + 1 :]}", row["entities"])


def _line_up(row: Row, others: Sequence[Row], chance: random.Random) -> Row:
    """A name on each line, all of the type of the post's first entity, perhaps under its opening words."""
    name = row["entities"][0]["type"]
    opening = row["text"][: min(entity["start"] for entity in row["entities"])].split()[: chance.choice(HEADING_WORDS)]
    text, entities = " ".join(opening) + chance.choice((":", ":", " -", "")) * bool(opening), list[Row]()
    found = [
        (other, e) for other in [row, *chance.choices(others, k=12)] for e in other["entities"] if e["type"] == name
    ]
    for other, entity in found[: chance.choice(LINE_UP_SIZES)]:
        text += "\n" if text else ""
        entities.append(_moved(entity, len(text) - entity["start"], len(text) - entity["start"]))
        text += other["text"][entity["start"] : entity["end"]]
    return _rebuilt(row, text, entities)


def _with_another_name(row: Row, names: Sequence[tuple[str, str]], chance: random.Random) -> Row:
    text, (name, kind) = row["text"], chance.choice(names)
    for old in row["entities"]:
        if old["type"] == kind and not {"@", "#"} & set(text[max(old["start"] - 2, 0) : old["end"]]):
            growth = len(name) - old["end"] + old["start"]
            entities = [
                _moved(entity, growth * (entity["start"] >= old["end"]), growth * (entity["end"] >= old["end"]))
                for entity in row["entities"]
                if entity is old or entity["end"] <= old["start"] or entity["start"] >= old["end"]
            ]
            return _rebuilt(row, text[: old["start"]] + name + text[old["end"] :], entities)
    return row


def restyled(rows: Sequence[Row], share: float, chance: random.Random) -> list[Row]:
    """`share` of the posts change their case, and a smaller part their lines or a name."""
    # Names that end as a possessive does are too rare to teach that this 's belongs to them, so they are spread around.
    every = ((row["text"][e["start"] : e["end"]], e["type"]) for row in rows for e in row["entities"])
    names, result = sorted({(name, kind) for name, kind in every if name.endswith(("'s", "’s")) and kind != "PER"}), []
    for row in rows:
        draw = chance.random() / share if share else 1
        if draw < 0.12:
            row = _wrapped(row, chance)
        elif draw < 0.24 and row["entities"]:
            row = _line_up(row, rows, chance)
        elif draw < 0.4 and names:
            row = _with_another_name(row, names, chance)
        result.append(_in_case(row, chance) if chance.random() < share else row)
    return result
