"""What JavaScript's strings leave in files: offsets in UTF-16 units, and halves of emoji."""

import re
from bisect import bisect_left
from typing import Any

HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Utf16:
    """Converts a text's offsets between code points, as Python counts, and the units that JavaScript and Java do."""

    def __init__(self, text: str) -> None:
        self._wide = [found.start() for found in _TWO_UNITS.finditer(text)]
        self._wide_in_units = [at + before for before, at in enumerate(self._wide)]

    def to_units(self, offset: int) -> int:
        return offset + bisect_left(self._wide, offset)

    def to_points(self, offset: int) -> int:
        """An offset inside an emoji moves to its start, and one outside the text stays outside."""
        return offset - bisect_left(self._wide_in_units, offset)


def encodable(value: Any) -> Any:
    """With U+FFFD for each half of an emoji, which has no UTF-8 form. Lengths, and so offsets, stay as they were."""
    if isinstance(value, str):
        return value if value.isascii() else HALF_A_PAIR.sub("\ufffd", value)
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    return [encodable(item) for item in value] if isinstance(value, list) else value
