"""The top names, as lines to print."""

from collections.abc import Iterator

from .charts import figure
from .counts import Counts

COLUMNS = ("posts", "seen", "placed", "only_seen")


def _line(figures: list[str], kind: str, name: str) -> str:
    return f"{' '.join(text.rjust(10) for text in figures)}  {kind:8} {' '.join(name.split())}"


def top_names(counts: Counts, top: int) -> Iterator[str]:
    groups = {
        "listed names": [name for name in counts.ranked if name.listed],
        "names": [name for name in counts.ranked if not name.listed],
    }
    yield _line([*COLUMNS, *([counts.weights.column.name] if counts.weights else [])], "type", "name")
    for words, names in groups.items():
        if words == "names" and all(groups.values()):
            yield "Other names:"
        for name in names[:top]:
            figures = [*map(name.tally.posts, COLUMNS), *([name.tally.weight()] if counts.weights else [])]
            yield _line(list(map(figure, figures)), name.type, name.name)
        if len(names) > top:
            yield f"The top {top:,} of {len(names):,} {words}; --top gives more"
