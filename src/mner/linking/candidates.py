"""What a cue is given, and what it gives: a case, and candidate boxes with a few named numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..perception.perceiver import Shown
from ..perception.scene import Ranking
from ..processing.entities import Box
from .subjects import Subject
from .written_names import Match, Writing

Evidence = dict[str, float]  # a declared feature that a candidate does not have is 0


@dataclass
class Candidate:
    subject: int
    box: Box
    cue: str  # the caller's `box_cue`
    evidence: Evidence
    crop: Box | None = None  # the part of the picture whose looks speak for it
    score: float = 0.0


@dataclass
class Case:
    """One picture, and the subjects that are looked for in it."""

    shown: Shown
    image_index: int
    subjects: Sequence[Subject]
    people_in_post: int  # prominent ones, in all its pictures
    writing: Writing
    phrases: Ranking  # the grounder's regions for each subject's prompt and `phrase_of`
    roles_of: Callable[[list[str]], list[str]]  # for any names
    candidates: list[Candidate] = field(default_factory=list)

    @cached_property
    def matches(self) -> list[list[Match]]:
        """For each subject, where its name is written."""
        return [self.writing.find(subject.name) for subject in self.subjects]


def phrase_of(subject: Subject, shown: Shown) -> str:
    """What the grounder is asked for. It sees faces unpainted, so beside one it is told no name at all."""
    return subject.name if subject.has_looks and not shown.scene.faces else subject.prompt


class Cue(NamedTuple):
    features: tuple[str, ...]  # every name that its evidence may hold
    propose: Callable[[Case], Iterable[Candidate]] = lambda _: ()
    describe: Callable[[Case, Candidate], Evidence] = lambda *_: {}  # what it says of any cue's candidate
