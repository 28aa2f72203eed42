"""What the cues pass to the linker: the entities, and for each its candidate boxes with a few numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from .linking import same_thing

Corners = tuple[float, float, float, float]  # xmin, ymin, xmax, ymax as fractions of the picture
ROLES = ("person", "organization", "place", "thing")
WHOLE: Corners = (0.0, 0.0, 1.0, 1.0)


class Mention(NamedTuple):
    start: int
    end: int
    type_name: str
    role: str
    prompt: str  # its type's visual prompt

    def name_in(self, text: str) -> str:
        """Tokenizers refuse half an emoji."""
        return text[self.start : self.end].encode(errors="replace").decode()


@dataclass
class Subject:
    """One thing that a post names, perhaps several times. A person's name goes to the written-name cue and no other."""

    name: str
    role: str
    prompt: str
    mentions: list[int] = field(default_factory=list)
    evidence: dict[str, float] = field(default_factory=dict)  # what holds for all its candidates

    @property
    def is_person(self) -> bool:
        return self.role == "person"

    @property
    def has_looks(self) -> bool:
        """Whether its name is compared with pixels. The image models read English, and guess at other scripts."""
        return not self.is_person and regex.search(r"[\p{Latin}0-9]", self.name) is not None

    @property
    def phrase(self) -> str:
        """What the grounder is asked for."""
        return self.name if self.has_looks else self.prompt


@dataclass
class Candidate:
    subject: int
    box: Corners
    cue: str
    evidence: dict[str, float]  # a feature that is missing is 0
    crop: Corners | None = None  # the part of the picture whose looks speak for it
    image: int = 0
    score: float = 0.0


def subjects_of(text: str, mentions: Sequence[Mention]) -> list[Subject]:
    """A person's name and its parts are one subject. Other names are one only if they are the same."""
    subjects: list[Subject] = []
    for at, mention in enumerate(mentions):
        name, role, prompt = mention.name_in(text), mention.role, mention.prompt
        for subject in subjects:
            is_same = same_thing(name, subject.name) if role == "person" else name.casefold() == subject.name.casefold()
            if subject.role == role and is_same:
                subject.name = max(subject.name, name, key=len)
                subject.mentions.append(at)
                break
        else:
            subjects.append(Subject(name, role, prompt, [at]))
    return subjects


def area(box: Corners) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def shared_area(box: Corners, other: Corners) -> float:
    return area((max(box[0], other[0]), max(box[1], other[1]), min(box[2], other[2]), min(box[3], other[3])))


def share_inside(box: Corners, outer: Corners) -> float:
    return shared_area(box, outer) / max(area(box), 1e-9)


def overlap(box: Corners, other: Corners) -> float:
    """Intersection over union."""
    shared = shared_area(box, other)
    return shared / max(area(box) + area(other) - shared, 1e-9)


def grown(box: Corners, share: float) -> Corners:
    """Wider and higher by `share` on each side, within the picture."""
    across, down = share * (box[2] - box[0]), share * (box[3] - box[1])
    return max(box[0] - across, 0), max(box[1] - down, 0), min(box[2] + across, 1), min(box[3] + down, 1)
