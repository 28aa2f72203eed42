"""The page's table of figures. It has only the columns that say something, and on a phone a card for each name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from html import escape
from typing import NamedTuple

from .charts import figure
from .tallies import Name, Tally

STYLE = """
table { width: 100%; margin-top: 1.5em; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .35em .5em; border-bottom: 1px solid var(--line); text-align: right }
td, thead th { overflow-wrap: normal }
thead th { font-size: .85em; font-weight: normal; color: var(--faint); vertical-align: bottom; line-height: 1.2 }
th:first-child { min-width: 9em; padding-left: 0; text-align: left }
th a { text-decoration: none }
.meanings { font-size: .85em; color: var(--faint) }
@media (max-width: 60em) {
  thead { display: none }
  tr { display: grid; grid-template-columns: repeat(auto-fill, minmax(6.5em, 1fr)); padding: .5em 0;
    border-bottom: 1px solid var(--line); align-items: end }
  th, td { border: 0; padding: .15em .5em .15em 0; text-align: left }
  th { grid-column: 1 / -1 }
  td:empty { display: none }
  td::before { content: attr(data-heading); display: block; font-size: .8em; line-height: 1.2; color: var(--faint) }
}
"""


class Figure(NamedTuple):
    heading: str
    text: Callable[[Tally], str]
    meaning: str = ""


def _share(kind: str, what: str, tally: Tally) -> str:
    if (share := tally.mean(kind, what)) is None:
        return ""
    return f"{share:.{0 if what == 'centrality' else 1 + (share < 0.01)}%}"


def _unless_zero(value: float) -> str:
    return figure(value) if value else ""


def figures(weight: str | None) -> list[Figure]:
    weighted = [
        Figure(f"{weight}, all posts", lambda tally: figure(tally.weight())),
        Figure(f"{weight}, where shown", lambda tally: figure(tally.weight("shown"))),
    ]
    return [
        Figure("All posts", lambda tally: f"{tally.posts():,}"),
        Figure("Named", lambda tally: f"{tally.posts('posts'):,}", "posts whose text names it"),
        Figure(
            "Shown",
            lambda tally: f"{tally.posts('shown'):,}",
            "posts with its logo, its written name or the thing itself in a picture",
        ),
        Figure("Shown but not named", lambda tally: f"{tally.posts('only_seen'):,}"),
        Figure(
            "Placed by layout",
            lambda tally: _unless_zero(tally["placed"]),
            "posts that name a person and picture someone whose name is not written there. No face is recognised, "
            "so these do not count as shown",
        ),
        *weighted * (weight is not None),
        Figure(
            "Logo size",
            partial(_share, "logo", "size"),
            "the share of the picture that a post's largest logo covers, on average",
        ),
        Figure(
            "Logo centrality",
            partial(_share, "logo", "centrality"),
            "100% in the middle of the picture, 0% in a corner",
        ),
        Figure("Written size", partial(_share, "written", "size"), "the share that its written name covers"),
        Figure("Seconds on screen", lambda tally: _unless_zero(round(tally["seconds"], 1)), "in videos and animations"),
    ]


def _link(name: Name, anchors: Mapping[Name, str]) -> str:
    text = f"<bdi>{escape(name.name)}</bdi>"
    return f'<a href="#{anchors[name]}">{text}</a>' if name in anchors else text


def figures_table(names: Sequence[Name], anchors: Mapping[Name, str], weight: str | None) -> str:
    columns = [column for column in figures(weight) if any(column.text(name.tally) for name in names)]
    head = "".join(f"<th>{escape(column.heading)}</th>" for column in columns)
    rows = (
        f'<tr><th scope="row">{_link(name, anchors)}</th>'
        + "".join(f'<td data-heading="{escape(one.heading)}">{one.text(name.tally)}</td>' for one in columns)
        + "</tr>"
        for name in names
    )
    meanings = " ".join(f"<b>{column.heading}:</b> {column.meaning}." for column in columns if column.meaning)
    table = f"<table><thead><tr><th>Name</th>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    return f'{table}<p class="meanings">{meanings}</p>' if names else ""
