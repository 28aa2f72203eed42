"""The entities and names that a caller gives to `link` and `spot`, checked."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from ..processing.entities import Entity
from ..processing.text.code_units import Utf16, encodable

TYPE_KEYS = ("entity_group", "label", "type")
MAX_NAMES, MAX_NAME_CHARACTERS = 10_000, 200


def checked_entities(text: str, entities: Sequence[Any], offsets: str) -> list[Entity]:
    """With offsets in code points, and without space at either end."""
    units, checked = Utf16(text if offsets == "utf-16" else ""), []
    for number, entity in enumerate(entities):
        name = next((entity[key] for key in TYPE_KEYS if key in entity), None) if isinstance(entity, Mapping) else None
        if not isinstance(name, str) or not all(isinstance(entity.get(key), Integral) for key in ("start", "end")):
            raise ValueError(f"entity {number} needs start, end and one of {', '.join(TYPE_KEYS)}; got {entity!r}")
        start, end = units.to_points(int(entity["start"])), units.to_points(int(entity["end"]))
        if not 0 <= start < end <= len(text) or not (name_as_given := text[start:end]).strip():
            raise ValueError(
                f"entity {number}: {entity['start']} to {entity['end']} is empty, or no span of a text of "
                f"{units.to_units(len(text))} {offsets.replace('-', ' ')}"
            )
        start += len(name_as_given) - len(name_as_given.lstrip())
        checked.append(Entity(name, name_as_given.strip(), start, start + len(name_as_given.strip())))
    return checked


def checked_names(names: str | Iterable[str]) -> dict[str, str]:
    """Each distinct name as given, and as the tokenizers can take it."""
    listed = [names] if isinstance(names, str) else list(names)
    if len(listed) > MAX_NAMES:
        raise ValueError(f"got {len(listed):,} names, and the limit is {MAX_NAMES:,}")
    for name in listed:
        if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
            raise ValueError(f"a name must be text of 1 to {MAX_NAME_CHARACTERS} characters, got {str(name)[:40]!r}")
    return {name: encodable(name.strip()) for name in listed}
