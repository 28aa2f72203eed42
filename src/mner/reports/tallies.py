"""What is counted for a name, in the whole file and in each day, week or month."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from ..processing.entities import Entity, Entry

WATCHED = "watched"  # the type of a listed name that has none in the list, and that no post gives one
# Each of a name's posts is in one of these.
PARTS = {
    "both": "named and shown",
    "placed": "named, and placed by layout alone",
    "only_named": "only named",
    "unread": "named, picture not read",
    "only_seen": "shown but not named",
}
GROUPS = {
    "total": tuple(PARTS),
    "posts": ("both", "placed", "only_named", "unread"),
    "seen": ("both", "placed"),
    "shown": ("both", "only_seen"),
}
MEASURED = {"logo": "logo", "text": "written"}  # the cues whose boxes have a size, and what their figures are called


class Tally(dict[str, float]):
    """Sums. Each part has its posts under its own key, and their weight under that key with `_weight`."""

    __slots__ = ()

    def __missing__(self, key: str) -> float:
        return 0

    def add(self, other: dict[str, float]) -> None:
        for key, value in other.items():
            self[key] += value

    def posts(self, group: str = "total") -> int:
        return int(sum(self[part] for part in GROUPS.get(group, [group])))

    def weight(self, group: str = "total") -> float:
        return sum(self[f"{part}_weight"] for part in GROUPS.get(group, [group]))

    def mean(self, kind: str, figure: str) -> float | None:
        return self[f"{kind}_{figure}"] / measured if (measured := self[f"{kind}_measured"]) else None


@dataclass(eq=False)
class Name:
    name: str
    type: str
    id: str | None = None
    entry: Entry | None = None  # in a list that the report was given
    listed: bool = False
    spellings: Counter[str] = field(default_factory=Counter)  # in texts
    tally: Tally = field(default_factory=Tally)
    periods: dict[date | None, Tally] = field(default_factory=dict)  # by their first day; None for posts with no date
    may_be: Sequence[str] = ()

    def variants(self) -> list[tuple[str, int]]:
        return [(form, count) for form, count in self.spellings.most_common() if form != self.name]

    def absorb(self, other: "Name") -> None:
        self.listed |= other.listed
        self.tally.add(other.tally)
        for start, tally in other.periods.items():
            self.periods.setdefault(start, Tally()).add(tally)


def part_of(entities: Sequence[Entity], has_error: bool) -> str:
    """`entities` are one name's in one post."""
    cues = {sighting.box_cue for entity in entities for sighting in entity.sightings}
    if all(entity.source == "picture" for entity in entities):
        return "only_seen"
    if cues:
        return "placed" if cues == {"person"} else "both"
    return "unread" if has_error else "only_named"
