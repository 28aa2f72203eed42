"""The entities that a caller gives to `link`, checked."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from ..processing.entities import Entity
from ..processing.posts import is_empty_cell
from ..processing.text.code_units import Utf16

TYPE_KEYS = ("entity_group", "label", "type")
NO_TYPE = "entity"  # it has no listed role, so the reader is asked whether the name is a person's


def checked_entities(text: str, entities: Sequence[Any], offsets: str, needs_type: bool = True) -> list[Entity]:
    """With offsets in code points, and without space at either end."""
    units, checked = Utf16(text if offsets == "utf-16" else ""), []
    for number, entity in enumerate(entities):
        name = next((entity[key] for key in TYPE_KEYS if key in entity), None) if isinstance(entity, Mapping) else None
        if not needs_type and isinstance(entity, Mapping) and (is_empty_cell(name) or not isinstance(name, str)):
            name = NO_TYPE
        if not isinstance(name, str) or not all(isinstance(entity.get(key), Integral) for key in ("start", "end")):
            needed = f"start, end and one of {', '.join(TYPE_KEYS)}" if needs_type else "start and end"
            raise ValueError(f"entity {number} needs {needed}; got {entity!r}")
        start, end = units.to_points(int(entity["start"])), units.to_points(int(entity["end"]))
        if not 0 <= start < end <= len(text) or not (name_as_given := text[start:end]).strip():
            raise ValueError(
                f"entity {number}: {entity['start']} to {entity['end']} is empty, or no span of a text of "
                f"{units.to_units(len(text))} {offsets.replace('-', ' ')}"
            )
        start += len(name_as_given) - len(name_as_given.lstrip())
        checked.append(Entity(name, name_as_given.strip(), start, start + len(name_as_given.strip())))
    return checked
