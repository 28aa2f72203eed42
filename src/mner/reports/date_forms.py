"""One date, as a spreadsheet or a platform writes it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

from dateutil.parser import parse, parserinfo
from openpyxl.utils.datetime import from_excel

NO_DATE = "is not a date with a day, a month and a year, such as 2025-03-04"
YEARS = range(1900, 2100)
EXCEL_DAYS = range(25_569, 73_051)  # 1970 to 2099. A number outside these ranges is no date, but an id or a count
UNIX_SECONDS = range(10**8, 4_102_444_800)
MAIL_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_NAMES = parserinfo()
_NUMBER = re.compile(r"\d{1,16}([.,]\d+)?")
_NUMBERS = re.compile(r"(?<![\d:])(\d{4}|\d\d?)[-/.年] ?(\d\d?)[-/.月] ?(\d{4}|\d\d?)日?(?![\d:])")
# JavaScript writes GMT+0100 (Central European Time), and dateutil would turn the sign round, as POSIX does.
_ORNAMENT = re.compile(r"(?:GMT|UTC) ?(?=[-+]\d)|\([^()]*\)$|·")


class Unordered(NamedTuple):
    """A date such as 03/04/25, whose column has to tell which number is which."""

    numbers: tuple[str, str, str]
    time: str

    def day(self, order: str) -> date | None:
        parts = dict(zip(order, self.numbers, strict=True))
        year = _NAMES.convertyear(int(parts["y"]), century_specified=len(parts["y"]) > 2)
        try:
            return date(year, int(parts["m"]), int(parts["d"])) if len(parts["y"]) > 1 else None
        except ValueError:
            return None

    def moment(self, order: str, zone: tzinfo) -> datetime:
        if (day := self.day(order)) is None:
            raise ValueError(f"is not a date in the order {order}")
        return _from_words(f"{day} {self.time}", zone) if self.time else datetime(day.year, day.month, day.day)


def _from_number(text: str) -> datetime:
    number = float(text.replace(",", "."))
    if int(number) in EXCEL_DAYS:
        return from_excel(number)
    for per_second in (1, 10**3, 10**6):
        if int(number) // per_second in UNIX_SECONDS:
            return datetime.fromtimestamp(number / per_second, UTC)
    if len(digits := str(int(number))) in (8, 14) and int(digits[:4]) in YEARS:
        with suppress(ValueError):
            return datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S")
    raise ValueError(NO_DATE)


def _from_words(text: str, zone: tzinfo) -> datetime:
    zone_names = []

    def offset_of(name: str | None, offset: int | None) -> int | None:
        zone_names.append(name if offset is None else None)
        return offset

    try:
        moment = parse(text, default=datetime(4, 1, 1), tzinfos=offset_of)
        # dateutil fills in what is missing. A year of 4 is refused later.
        is_whole = moment.day > 1 or parse(text, default=datetime(4, 1, 2), ignoretz=True).day == 1
        moment.utcoffset()
    except (ValueError, ArithmeticError):
        is_whole = False
    if not is_whole:
        raise ValueError(NO_DATE)
    if not (name := zone_names[0]):
        return moment
    if name in (moment.replace(tzinfo=zone, fold=fold).tzname() for fold in (0, 1)):
        return moment.replace(tzinfo=zone)
    if name not in MAIL_ZONES:
        raise ValueError(f"is in the time zone {name}; give its place, as in --timezone Europe/Paris")
    return moment.replace(tzinfo=timezone(timedelta(hours=MAIL_ZONES[name])))


def _from_text(text: str, zone: tzinfo) -> datetime | Unordered:
    if _NUMBER.fullmatch(text):
        return _from_number(text)
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}T", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    text = _ORNAMENT.sub(" ", text)
    if any(map(_NAMES.month, re.findall("[A-Za-z]+", text))):
        return _from_words(text, zone)
    if not (found := _NUMBERS.search(text)):
        raise ValueError(NO_DATE)
    written = Unordered((found[1], found[2], found[3]), f"{text[: found.start()]} {text[found.end() :]}".strip(" ,."))
    return written.moment("ymd", zone) if len(found[1]) == 4 else written


def read_date(value: Any, zone: tzinfo) -> datetime | Unordered:
    """A time that names no zone gets none. `zone` only says what a name such as CET stands for."""
    if not isinstance(value, str | int | float | Decimal | date) or len(text := str(value)) > 100:
        raise ValueError(NO_DATE)
    return _from_text(text, zone)


def day_in(moment: datetime, zone: tzinfo) -> date:
    if moment.year not in YEARS:
        raise ValueError(f"{NO_DATE}, from {YEARS[0]} to {YEARS[-1]}")
    return (moment.astimezone(zone) if moment.tzinfo else moment).date()
