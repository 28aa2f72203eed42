"""The rows that every builder yields. Offsets are characters of `text`; boxes are pixels, xmin ymin xmax ymax."""

from collections.abc import Iterable
from typing import Any

from datasets import Features, Image, List, Value

from ...processing.posts import word_starts
from ...processing.text.code_units import encodable
from .tags import stripped

Row = dict[str, Any]
_BOXES = List(List(Value("float32")))
_ENTITY = {"start": Value("int32"), "end": Value("int32"), "type": Value("string"), "boxes": _BOXES}
POST_FEATURES = Features(
    id=Value("string"),
    source=Value("string"),
    text=Value("string"),
    words=List(Value("string")),
    entities=List(_ENTITY),
    image=Image(),
)
# For corpora that say whether each entity is visible (null: it cannot be told), by what cue, and each post's group.
VISIBILITY_FEATURES = Features(
    POST_FEATURES, group=Value("string"), entities=List(_ENTITY | {"visible": Value("bool"), "cue": Value("string")})
)
# The names that only the picture shows; null where a post does not say.
VISIBILITY_FEATURES["unmentioned"] = List({**dict.fromkeys(("word", "type", "cue"), Value("string")), "boxes": _BOXES})
VISIBILITY_FEATURES["crowded"] = Value("bool")  # the picture holds more names than `unmentioned` lists
# For corpora that mark only some types. Of the others a post says nothing; null means that it marks all.
MARKED_FEATURES = Features(POST_FEATURES, marked_types=List(Value("string")))
PHRASE_FEATURES = Features(
    id=Value("string"),
    source=Value("string"),
    phrases=List({"phrase": Value("string"), "type": Value("string"), "boxes": _BOXES}),
    image=Image(),
)


def is_visible(entity: Row) -> bool | None:
    """None where the corpus says that it cannot be told."""
    return bool(entity["boxes"]) or (None if entity.get("visible", False) is None else False)


def once_a_post(rows: Iterable[Row]) -> list[Row]:
    """A post with several images has a row for each, with that image's boxes. Its text counts once."""
    return [row for row in rows if not row.get("image_index")]


def trimmed(row: Row) -> Row:
    """With no space at either end of a span, since no prediction has one. Spans that become the same are one."""
    entities: dict[tuple[int, int, str], Row] = {}
    for entity in row["entities"]:
        word = row["text"][entity["start"] : entity["end"]]
        if word.strip() not in (word, ""):
            start = entity["start"] + len(word) - len(word.lstrip())
            entity = entity | {"start": start, "end": start + len(word.strip())}
        if (key := (entity["start"], entity["end"], entity["type"])) not in entities or entity["boxes"]:
            entities[key] = entity
    return row | {"entities": list(entities.values())}


def check_span(start: Any, end: Any, name: Any, length: int, unit: str, source: str) -> None:
    if not (type(start) is int and type(end) is int):
        raise ValueError(f"{source}: a span's start and end must be whole numbers, got {start!r} and {end!r}")
    if not 0 <= start < end <= length:
        raise ValueError(f"{source}: the span {start} to {end} is empty or outside its text of {length} {unit}")
    if not isinstance(name, str) or not stripped(name):
        raise ValueError(f"{source}: unknown label {name!r}; a span's type must be a name")


def text_row(source: str, text: Any, spans: Iterable[tuple[Any, Any, Any]]) -> Row:
    """A post from raw text and (start, end, type) in characters."""
    if not isinstance(text, str):
        raise ValueError(f"{source}: the text must be a string, got {type(text).__name__}")
    entities = {}
    for start, end, name in spans:
        check_span(start, end, name, len(text), "characters", source)
        entities[start, end, stripped(name)] = {"start": start, "end": end, "type": stripped(name), "boxes": []}
    return {
        "id": source,
        "source": source,
        "text": encodable(text),
        "words": None,
        "entities": [*entities.values()],
        "image": None,
    }


def word_row(source: str, words: Any, spans: Iterable[tuple[Any, Any, Any]]) -> Row:
    """A post from split words and (first word, one past the last, type)."""
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise ValueError(f"{source}: the words must be a list of strings")
    starts, in_characters = word_starts(words), []
    for start, end, name in spans:
        check_span(start, end, name, len(words), "words", source)
        in_characters.append((starts[start], starts[end] - 1, name))
    return text_row(source, " ".join(words), in_characters) | {"words": encodable(words)}
