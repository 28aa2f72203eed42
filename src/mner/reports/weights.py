"""Reads a column of numbers as people write them: 1,234 and 1.234,5 and 1.2K."""

import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from .columns import Column
from .tagged_files import TaggedPost

MARKS = (".", ",")
FACTORS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
NO_NUMBER = "is not a number such as 1234, 1,234 or 1.2K"
_NUMBER = re.compile(r"([-+]?)([\d.,'’ ]+?)(e[-+]?\d{1,2})? ?([kmb]?)", re.IGNORECASE)
# By decimal mark. India groups the digits before the last three in twos.
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}'’ ])(?:\d{{2,3}}\2)*\d{{3}})(?:[{mark}](\d+))?")
    for mark, other in (".,", ",.")
}


def _readings(value: Any) -> dict[str, float]:
    """The number under each decimal mark that gives one."""
    readings = {}
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError):
            readings = dict.fromkeys(MARKS, float(value))
    elif isinstance(value, str) and len(value) < 40 and (number := _NUMBER.fullmatch(value)):
        sign, digits, power, letter = number.groups("")
        for mark in MARKS:
            if parts := _DIGITS[mark].fullmatch(digits):
                whole = re.sub(r"\D", "", parts[1])
                readings[mark] = float(Decimal(f"{sign}{whole}.{parts[3] or 0}{power}") * FACTORS[letter.lower()])
    if not readings or not all(map(math.isfinite, readings.values())):
        raise ValueError(NO_NUMBER)
    return readings


class Weights:
    """Making one reads the whole column, whose other cells tell what the mark in 1.234 is."""

    def __init__(self, column: Column, decimal_mark: str | None) -> None:
        self.column, self._given = column, decimal_mark
        self._marks: set[str] = set()  # those that are surely a decimal mark in some cell
        self._in_full: set[str] = set()  # the same without cells such as 1.2K, which stand beside whole numbers
        for place, value in column.values():
            with column.naming(place, value):
                if len(readings := _readings(value)) == 1:
                    self._marks.update(readings)
                    self._in_full.update(readings if value[-1].isdigit() else ())

    def _decimal_mark(self, text: str) -> str:
        """For a number whose one mark has three digits after it. With no sign to the contrary, 1,234 is whole."""
        own, other = MARKS if "." in text else MARKS[::-1]
        if self._marks == {other} or (own == "," and not self._marks):
            return other
        if self._marks == self._in_full == {own}:
            return own
        raise ValueError("may be a whole number or a fraction; give --decimal_mark . or --decimal_mark ,")

    def of(self, post: TaggedPost) -> float | None:
        if (value := self.column.value(post.record)) is None:
            return None
        with self.column.naming(post.place, value):
            readings = _readings(value)
            if len(numbers := set(readings.values())) == 1:
                return numbers.pop()
            return readings[self._given or self._decimal_mark(value)]
