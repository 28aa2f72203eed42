"""Rewrites training posts as people also write them: in another case, over several lines, with possessive names."""

import random
from collections.abc import Sequence

from ...data.corpora.rows import Row

# Corpora hold too few such names to teach that this 's, unlike a possessive, is part of the entity.
POSSESSIVE_NAMES = (
    *("McDonald's", "Wendy's", "Macy's", "Sainsbury's", "Domino's", "Denny's", "Arby's", "Kellogg's", "Levi's"),
    *("Nando's", "Lowe's", "Trader Joe's", "Ben & Jerry's", "Kohl's", "Moody's", "Sotheby's", "Papa John's"),
)
LINE_UP_SIZES = (2, 3, 4, 5)
HEADINGS = ("", "", "Line-up:", "Tonight:", "Guests", "Next up -", "Top picks:", "Thanks to", "Stops on the way:")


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
    """A name on each line, all of the type of the post's first entity."""
    name = row["entities"][0]["type"]
    text, entities = chance.choice(HEADINGS), list[Row]()
    found = [
        (other, e) for other in [row, *chance.choices(others, k=12)] for e in other["entities"] if e["type"] == name
    ]
    for other, entity in found[: chance.choice(LINE_UP_SIZES)]:
        text += "\n" if text else ""
        entities.append(_moved(entity, len(text) - entity["start"], len(text) - entity["start"]))
        text += other["text"][entity["start"] : entity["end"]]
    return _rebuilt(row, text, entities)


def _with_possessive_name(row: Row, chance: random.Random) -> Row:
    text, name = row["text"], chance.choice(POSSESSIVE_NAMES).replace("'", chance.choice("''’"))
    for old in row["entities"]:
        if old["type"] == "ORG" and not {"@", "#"} & set(text[max(old["start"] - 2, 0) : old["end"]]):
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
    result = []
    for row in rows:
        draw = chance.random() / share if share else 1
        if draw < 0.12:
            row = _wrapped(row, chance)
        elif draw < 0.24 and row["entities"]:
            row = _line_up(row, rows, chance)
        elif draw < 0.4:
            row = _with_possessive_name(row, chance)
        result.append(_in_case(row, chance) if chance.random() < share else row)
    return result
