"""The report's bar charts, one a type. Each post is in one part of a name's bar, and all bars have one scale."""

from collections.abc import Mapping, Sequence
from html import escape

from .counts import Name

PARTS = {
    "seen": "named and seen",
    "only_named": "only named",
    "unread": "named, picture not read",
    "only_seen": "only seen",
}
STYLE = """
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 26em), 1fr)); gap: 0 3em }
.charts a { display: grid; grid-template-columns: 38% 1fr 4em; gap: .5em; align-items: center; padding: .15em 0;
  line-height: 1.2; text-decoration: none }
.charts a:hover { background: var(--line) }
.charts a small { text-align: right }
.charts h2 small { font-size: .6em; font-weight: normal }
.bar { display: flex; height: .9em }
i { display: inline-block; background: color-mix(in srgb, var(--blue) 35%, transparent) }
i.seen { background: var(--blue) }
i.unread { background: repeating-linear-gradient(135deg, var(--faint) 0 2px, var(--line) 2px 5px) }
i.only_seen { background: var(--red) }
.key i { width: .9em; height: .9em; margin-right: .3em; vertical-align: -.1em }
.key span { display: inline-block; margin-right: 1.2em }
"""


def _parts(name: Name) -> dict[str, int]:
    return {part: posts for part in PARTS if (posts := getattr(name, part))}


def facts(name: Name) -> str:
    parts = "; ".join(f"{posts:,} {PARTS[part]}" for part, posts in _parts(name).items())
    return f"{name.total:,} post{'s' * (name.total != 1)}: {parts}"


def top_names(ranked: Sequence[Name], top: int) -> list[Name]:
    """Type by type, with every name that the watch list found."""
    types: dict[str, list[Name]] = {}
    for name in ranked:
        if len(shown := types.setdefault(name.type, [])) < top or name.spotted:
            shown.append(name)
    return [name for shown in types.values() for name in shown]


def _bar(name: Name, anchor: str, longest: int) -> str:
    parts = "".join(f'<i class="{part}" style="width:{n / longest:.2%}"></i>' for part, n in _parts(name).items())
    return (
        f'<a href="#{anchor}" title="{facts(name)}"><bdi>{escape(name.name)}</bdi>'
        f'<span class="bar">{parts}</span><small>{name.total:,}</small></a>'
    )


def _heading(kind: str, shown: int, total: int, top: int) -> str:
    watched = f", and {shown - top:,} more from the watch list" * (shown > top)
    cut = f" <small>the top {top:,} of {total:,} names{watched}</small>" * (shown < total)
    return f"<h2>{escape(kind)}{cut}</h2>"


def charts(ranked: Sequence[Name], anchors: Mapping[Name, str], top: int) -> str:
    """`anchors` has the names to draw."""
    types: dict[str, list[Name]] = {}
    for name in ranked:
        types.setdefault(name.type, []).append(name)
    sections = []
    for kind, names in types.items():
        bars = [_bar(name, anchors[name], ranked[0].total) for name in names if name in anchors]
        sections.append(f"<section>{_heading(kind, len(bars), len(names), top)}{''.join(bars)}</section>")
    drawn = {part for name in anchors for part in _parts(name)}
    key = "".join(f'<span><i class="{part}"></i>{words}</span>' for part, words in PARTS.items() if part in drawn)
    return f'<p class="key">{key}</p><div class="charts">{"".join(sections)}</div>'
