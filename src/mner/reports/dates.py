"""A column of dates: which number is the day, and the day, week or month that each post falls in."""

import re
from datetime import date, timedelta, tzinfo
from typing import Any

from .columns import Column
from .date_forms import NO_DATE, Unordered, day_in, read_date
from .tagged_files import TaggedPost

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
PERIODS = {"day": 31, "week": 183, "month": date.max.toordinal()}  # the most days that get each by default
_EXCEL_CELL = re.compile(r"\d{5}([.,]\d+)?|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")  # as a tagged file has one
Examples = dict[Unordered, tuple[str, Any]]  # each date's first place and cell


class Dates:
    """Making one reads the whole column."""

    def __init__(self, column: Column, zone: tzinfo, order: str | None, period: str | None) -> None:
        self.column, self.zone, self.has_zones, self.has_plain = column, zone, False, False
        days, unordered, all_from_excel = self._survey()
        self._order, self._is_unordered = order or self._order_of(unordered), bool(unordered)
        if order is None and all_from_excel:
            self._refuse_half_converted(days, unordered)
        days.update(filter(None, (written.day(self._order) for written in unordered)))
        span = (max(days) - min(days)).days if days else 0
        self.period = period or next(name for name, most in PERIODS.items() if span < most)

    def _survey(self) -> tuple[set[date], Examples, bool]:
        days, unordered, all_from_excel = set(), Examples(), True
        for place, value in self.column.values():
            with self.column.naming(place, value):
                if isinstance(written := read_date(value, self.zone), Unordered):
                    unordered.setdefault(written._replace(time=""), (place, value))
                else:
                    days.add(day_in(written, self.zone))
                    all_from_excel &= bool(_EXCEL_CELL.fullmatch(str(value)))
        return days, unordered, all_from_excel

    def _order_of(self, unordered: Examples) -> str:
        misfits = {order: [one for one in unordered if one.day(order) is None] for order in ORDERS}
        fitting = [order for order in ORDERS if not misfits[order]]
        if not fitting:
            raise self._no_order(unordered, misfits["dmy"], misfits["mdy"])
        # Nearly any 13/04/25 could have its year first, so that counts only if the first number changes the least.
        firsts, lasts = ({one.numbers[at] for one in unordered} for at in (0, 2))
        first, *others = [order for order in fitting if order != "ymd" or len(firsts) < len(lasts)] or fitting
        for written, example in unordered.items():
            if rival := next((order for order in others if written.day(order) != written.day(first)), None):
                choices = (f"--date_order {order} for {in_words(written.day(order))}" for order in (first, rival))
                raise self.column.fault(*example, f"has two readings that fit every row; give {' or '.join(choices)}")
        return first

    def _no_order(self, unordered: Examples, not_dmy: list[Unordered], not_mdy: list[Unordered]) -> ValueError:
        if neither := next((one for one in not_dmy if one.day("mdy") is None), None):
            return self.column.fault(*unordered[neither], NO_DATE)
        place, value = unordered[not_dmy[0]]
        cause = f"has its day first, but {value!r} in {place} has its month first; write all dates one way"
        return self.column.fault(*unordered[not_mdy[0]], cause)

    def _refuse_half_converted(self, days: set[date], unordered: Examples) -> None:
        """Where the month comes first, Excel opens 03/04/2025 as 4 March and leaves 13/04/2025 as text."""
        texts = [written.day(self._order) for written in unordered]
        may_be_swapped = all(day.day <= 12 for day in days) and any(day.day != day.month for day in days)
        if texts and may_be_swapped and all(day and day.day > 12 for day in texts):
            raise self.column.fault(
                *next(iter(unordered.values())),
                "is text, while the dates up to a 12th are date cells, so a spreadsheet may have swapped their day and "
                f"month; export the dates again, or give --date_order {self._order} if they are right",
            )

    def of(self, post: TaggedPost) -> date | None:
        if (value := self.column.value(post.record)) is None:
            return None
        with self.column.naming(post.place, value):
            written = read_date(value, self.zone)
            moment = written.moment(self._order, self.zone) if isinstance(written, Unordered) else written
            self.has_zones |= moment.tzinfo is not None
            self.has_plain |= moment.tzinfo is None
            return day_in(moment, self.zone)

    def start_of(self, day: date) -> date:
        """The first day of its period."""
        return day - timedelta({"day": 0, "week": day.weekday(), "month": day.day - 1}[self.period])

    def number_of(self, day: date) -> int:
        """Periods that follow each other have numbers that do."""
        days = self.start_of(day).toordinal()
        return {"day": days, "week": days // 7, "month": day.year * 12 + day.month - 1}[self.period]

    def numbered(self, number: int) -> date:
        """The first day of the period with that number."""
        if self.period == "month":
            return date(number // 12, number % 12 + 1, 1)
        return date.fromordinal(number * 7 + 1 if self.period == "week" else number)

    def label(self, day: date) -> str:
        return f"{day:%b %Y}" if self.period == "month" else in_words(self.start_of(day))

    def note(self) -> str:
        """How the dates were read."""
        sentences = {
            f"Days are in {self.zone}.": self.has_zones,
            "Dates that name no time zone are taken as written.": self.has_plain,
            f"Dates in numbers are read {ORDERS[self._order]}.": self._is_unordered,
            "Weeks start on Monday.": self.period == "week",
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds)


def in_words(day: date | None) -> str:
    return f"{day.day} {day:%b %Y}" if day else ""
