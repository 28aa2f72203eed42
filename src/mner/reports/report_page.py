"""The report's page: the listed names, their course over time, the top names of each type, and posts of each."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from ..data.pages import save_page
from . import charts, crops, figures_table
from .counts import Counts
from .examples import examples
from .post_images import RowImages
from .tallies import Name, Tally

LISTED_IN_CHARTS = 50
STYLE = """
h2 { margin: 1.8em 0 .4em }
h2 small, h3 small { font-size: .85rem; font-weight: normal }
.posts h3 { margin: 1.8em 0 .2em; break-after: avoid }
.posts h3 ~ p { margin: 0 0 .5em }
.notes { padding-left: 1.2em; color: var(--faint) }
"""
Anchors = Mapping[Name, str]


def _heading(level: int, words: str, shown: int = 0, total: int = 0) -> str:
    cut = f" <small>the top {shown:,} of {total:,} names</small>" * (shown < total)
    return f"<h{level}>{escape(words)}{cut}</h{level}>"


def _by_type(names: Sequence[Name]) -> dict[str, list[Name]]:
    types: dict[str, list[Name]] = {}
    for name in names:
        types.setdefault(name.type, []).append(name)
    return types


def _type_charts(types: Mapping[str, list[Name]], anchors: Anchors, top: int, longest: int) -> str:
    sections = (
        f"<section>{_heading(3, kind, top, len(names))}{charts.bars(names[:top], anchors, longest)}</section>"
        for kind, names in types.items()
    )
    return f'<div class="charts">{"".join(sections)}</div>'


def _absent(names: Sequence[Name]) -> str:
    listing = ", ".join(f"<bdi>{escape(name.name)}</bdi>" for name in names)
    return f'<p class="absent"><b>In no post:</b> {listing}</p>' * bool(names)


def _over_time(counts: Counts, names: Sequence[Name], total: int) -> str:
    if not (counts.dates and counts.days and names):
        return ""
    measures: dict[str, charts.Measure] = {f"Posts by {counts.dates.period}": Tally.posts}
    if counts.weights:
        measures[f"Weighted by {counts.weights.column.name}, by {counts.dates.period}"] = Tally.weight
    return "".join(
        _heading(2, words, len(names), total)
        + charts.key(names)
        + charts.over_time(names, counts.dates, (min(counts.days), max(counts.days)), measure)
        for words, measure in measures.items()
    )


def write_report_page(
    path: Path, title: str, counts: Counts, text_column: str | None, images: RowImages, top: int
) -> list[str]:
    """Returns the cause for each box that could not be shown."""
    listed = [name for name in counts.ranked if name.listed and name.tally]
    absent = [name for name in counts.ranked if not name.tally]
    others = [name for name in counts.ranked if not name.listed]
    charted, types = listed[: max(top, LISTED_IN_CHARTS)], _by_type(others)
    drawn = [*charted, *(name for names in types.values() for name in names[:top])]
    anchors = {name: f"name{at}" for at, name in enumerate(drawn)}
    longest = max((name.tally.posts() for name in drawn), default=1)
    weight = counts.weights.column.name if counts.weights else None
    if listed or absent:
        sections = [
            _heading(2, "Listed names", len(charted), len(listed)) + charts.key(charted),
            f'<div class="bars">{charts.bars(charted, anchors, longest)}</div>{_absent(absent)}',
            figures_table.figures_table(listed, anchors, weight),
            _over_time(counts, charted, len(listed)),
            (_heading(2, "Other names") + charts.key(drawn[len(charted) :])) * bool(others),
            _type_charts(types, anchors, top, longest),
        ]
    else:
        sections = [
            charts.key(drawn) + _type_charts(types, anchors, top, longest),
            _heading(2, "In figures", top, len(others)) * bool(others),
            figures_table.figures_table(others[:top], anchors, weight),
            _over_time(counts, others[:top], len(others)),
        ]
    notes = "".join(f"<li>{escape(note)}</li>" for note in counts.notes())
    opening = f'<p>{counts.summary()}. Bars count posts, all on one scale.</p><ul class="notes">{notes}</ul>'
    posts, faults = examples(counts, anchors, text_column, images)
    save_page(
        path, title, "".join([opening, *sections, posts]), STYLE + charts.STYLE + figures_table.STYLE + crops.STYLE
    )
    return faults
