"""The report's charts. Each post is in one part of a name's bar, and all charts of a kind have one scale."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from html import escape

from .dates import Dates
from .tallies import PARTS, Name, Tally

MOST_LABELS, MOST_DATES = 12, 5  # that a phone has room for, over a chart's columns and under them
STYLE = """
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 26em), 1fr)); gap: 0 3em }
.bars { columns: 26em; column-gap: 3em }
a.row { display: grid; grid-template-columns: 38% 1fr 4em; gap: .5em; align-items: center; padding: .15em 0;
  line-height: 1.2; text-decoration: none; break-inside: avoid }
a.row:hover { background: var(--line) }
a.row small { text-align: right }
.bar { display: flex; height: .9em }
i { display: inline-block; background: color-mix(in srgb, var(--blue) 35%, transparent); print-color-adjust: exact }
i.both { background: var(--blue) }
i.placed { background: light-dark(#2e8b6f, #5cc9a7) }
i.unread { background: repeating-linear-gradient(135deg, var(--faint) 0 2px, var(--line) 2px 5px) }
i.only_seen { background: var(--red) }
.key i { width: .9em; height: .9em; margin-right: .3em; vertical-align: -.1em }
.key span { display: inline-block; margin-right: 1.2em }
figure { margin: 0 0 1.5em; break-inside: avoid; align-self: end }
figcaption { display: flex; justify-content: space-between; align-items: last baseline; gap: 1em }
.axis { display: flex }
.axis small { box-sizing: border-box; padding: .3em 0 0 .3em; border-left: 1px solid var(--faint); font-size: .72em;
  line-height: 1.1 }
.axis.each small { padding-left: 0; border: 0; text-align: center }
.plot { position: relative; height: 6em; margin-top: 1.3em; border-top: 1px dashed var(--line);
  border-bottom: 1px solid var(--faint) }
.plot > span { position: absolute; bottom: 0; height: 100%; display: flex; flex-direction: column-reverse;
  align-items: center; min-width: 1px }
.plot > span:hover { background: var(--line) }
.plot i { flex: none; width: 80%; min-width: 1px; max-width: 4em }
.plot small { flex: none; font-size: .75em; white-space: nowrap }
figcaption small { white-space: nowrap }
"""
Measure = Callable[[Tally, str], float]  # `Tally.posts` or `Tally.weight`


def figure(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").removesuffix(".") if abs(value) >= 1 or not value else f"{value:.3g}"


def _short(value: float) -> str:
    size, letter = next((unit for unit in ((1e9, "B"), (1e6, "M"), (1e3, "K")) if abs(value) >= unit[0]), (1, ""))
    return f"{value / size:.{int(abs(value) < 100 * size)}f}".removesuffix(".0") + letter if letter else figure(value)


def _parts(tally: Tally, measure: Measure = Tally.posts) -> dict[str, float]:
    return {part: value for part in PARTS if (value := measure(tally, part))}


def facts(tally: Tally, measure: Measure = Tally.posts) -> str:
    return "; ".join(f"{figure(value)} {PARTS[part]}" for part, value in _parts(tally, measure).items())


def key(names: Iterable[Name]) -> str:
    drawn = {part for name in names for part in _parts(name.tally)}
    parts = "".join(f'<span><i class="{part}"></i>{words}</span>' for part, words in PARTS.items() if part in drawn)
    return f'<p class="key">{parts}</p>'


def bars(names: Sequence[Name], anchors: Mapping[Name, str], longest: int) -> str:
    def bar(name: Name) -> str:
        parts = (f'<i class="{part}" style="width:{n / longest:.2%}"></i>' for part, n in _parts(name.tally).items())
        return (
            f'<a href="#{anchors[name]}" class="row" title="{facts(name.tally)}"><bdi>{escape(name.name)}</bdi>'
            f'<span class="bar">{"".join(parts)}</span><small>{name.tally.posts():,}</small></a>'
        )

    return "".join(map(bar, names))


def _heights(tally: Tally, measure: Measure) -> dict[str, float]:
    """A part that weighs less than nothing is not drawn."""
    return {part: value for part, value in _parts(tally, measure).items() if value > 0}


def _axis(dates: Dates, first: int, count: int) -> str:
    step = math.ceil(count / MOST_DATES)
    labels = (dates.label(dates.numbered(first + at)) for at in range(0, count - step + 1, step))
    ticks = "".join(f'<small style="width:{step / count:.3%}">{label}</small>' for label in labels)
    return f'<div class="axis{" each" * (step == 1)}">{ticks}</div>'


def over_time(names: Sequence[Name], dates: Dates, days: tuple[date, date], measure: Measure) -> str:
    """A chart a name, with a column a period."""
    first, last = map(dates.number_of, days)
    count = last - first + 1
    dated = {name: {start: tally for start, tally in name.periods.items() if start} for name in names}
    top = max((sum(_heights(tally, measure).values()) for own in dated.values() for tally in own.values()), default=0)

    def column(start: date, tally: Tally) -> str:
        parts = [f'<i class="{part}" style="height:{n / top:.2%}"></i>' for part, n in _heights(tally, measure).items()]
        parts += [f"<small>{_short(measure(tally, 'total'))}</small>"] * (count <= MOST_LABELS)
        place = f"left:{(dates.number_of(start) - first) / count:.3%};width:{1 / count:.3%}"
        title = f"{dates.label(start)}: {facts(tally, measure) or 0}"
        return f'<span style="{place}" title="{title}">{"".join(parts)}</span>'

    scale = f"<small>dashed line: {figure(top)}</small>"
    axis = _axis(dates, first, count)
    charts = (
        f"<figure><figcaption><b><bdi>{escape(name.name)}</bdi></b>{scale}</figcaption>"
        f'<div class="plot">{"".join(column(start, own[start]) for start in sorted(own))}</div>{axis}</figure>'
        for name, own in dated.items()
    )
    return f'<div class="charts">{"".join(charts)}</div>'
