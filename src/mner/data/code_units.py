"""What JavaScript's strings leave in files: offsets in UTF-16 units, and halves of emoji."""

import re
from typing import Any

HALF_A_PAIR = re.compile("[\ud800-\udfff]")


def from_utf16(text: str, offset: int) -> int:
    """The offset in characters. One outside the text stays outside it."""
    units = text.encode("utf-16-le", "surrogatepass")
    if not 0 <= 2 * offset <= len(units):
        return offset
    return len(units[: 2 * offset].decode("utf-16-le", "surrogatepass"))


def encodable(value: Any) -> Any:
    """With U+FFFD for each half of an emoji, which has no UTF-8 form. Lengths, and so offsets, stay as they were."""
    if isinstance(value, str):
        return value if value.isascii() else HALF_A_PAIR.sub("\ufffd", value)
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    return [encodable(item) for item in value] if isinstance(value, list) else value
