"""The counts as tables: a row a name, and a row for each name and period."""

from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..data.result_files import write_csv
from ..data.tables.cells import Record
from .counts import Counts
from .tallies import MEASURED, Name, Tally
from .workbook import write_workbook

# The first columns are in the order that they have always had.
FIRST = [
    "name",
    "type",
    "posts",
    "seen",
    "spotted",
    "mentions",
    "variants",
    "only_named",
    "unread",
    "only_seen",
    "may_be",
]
POSTS = ["total", "posts", "shown", "only_seen", "placed", "seen", "only_named", "unread"]
WEIGHTS = {f"{group}_weight": group for group in POSTS[:5]}


class Table(NamedTuple):
    columns: list[str]
    rows: Iterable[Record]


def _number(value: float | None, digits: int) -> float | None:
    rounded = None if value is None else round(value, digits)
    return int(rounded) if rounded is not None and rounded == int(rounded) else rounded


def _figures(tally: Tally, weighted: bool) -> Record:
    figures: Record = {group: tally.posts(group) for group in [*POSTS, "spotted"]}
    figures |= {column: _number(tally.weight(group), 6) for column, group in WEIGHTS.items() if weighted}
    figures |= {column: _number(tally[column], 2) for column in ("seconds", "placed_seconds")}
    for kind in MEASURED.values():
        figures[f"{kind}_posts"] = int(tally[f"{kind}_posts"])
        figures |= {f"{kind}_{figure}": _number(tally.mean(kind, figure), 5) for figure in ("size", "centrality")}
    return figures


def _about(name: Name) -> Record:
    return {"name": name.name, "type": name.type, "id": name.id, "listed": name.listed}


def _name_row(name: Name, weighted: bool) -> Record:
    lists = {"variants": " | ".join(form for form, _ in name.variants()), "may_be": " | ".join(name.may_be)}
    return _about(name) | _figures(name.tally, weighted) | lists | {"mentions": name.spellings.total()}


def names_table(counts: Counts) -> Table:
    weighted = counts.weights is not None
    columns = list(dict.fromkeys([*FIRST, *_name_row(Name("", ""), weighted)]))
    return Table(columns, (_name_row(name, weighted) for name in counts.ranked))


def periods_table(counts: Counts, period: str) -> Table:
    def rows() -> Iterator[Record]:
        for name in counts.ranked:
            for start in sorted(name.periods, key=lambda start: start or date.max):
                yield _about(name) | {period: start} | _figures(name.periods[start], weighted)

    weighted = counts.weights is not None
    return Table([*_about(Name("", "")), period, *_figures(Tally(), weighted)], rows())


def write_table(path: Path, table: Table) -> None:
    write_csv(path, table.rows, table.columns, with_bom=True)  # without the mark, Excel garbles accents


def write_sheets(path: Path, counts: Counts) -> None:
    sheets = {"Names": names_table(counts)}
    if counts.dates:
        sheets[f"By {counts.dates.period}"] = periods_table(counts, counts.dates.period)
    weight = [f"Weights are the column {counts.weights.column.name}."] if counts.weights else []
    sheets["Notes"] = Table(["note"], ({"note": note} for note in [counts.summary(), *weight, *counts.notes()]))
    write_workbook(path, sheets)
