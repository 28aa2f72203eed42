"""What a cue is given, and what it gives: a case, and candidate boxes with a few named numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..perception.blocks import Block
from ..perception.ocr import WrittenWord
from ..perception.perceiver import Shown
from ..perception.scene import Ranking
from ..processing.entities import Box, Entity
from ..processing.text.code_units import encodable
from .subjects import Subject
from .written_names import Match, Writing, around, spelled_alike

Evidence = dict[str, float]  # a declared feature that a candidate does not have is 0
SPELLED_OUT, TELLING_LETTERS = 0.9, 5  # a match's likeness; the length from which a name needs no capital
SURE = 0.5  # a reader's score
_writings: WeakKeyDictionary[Shown, Writing] = WeakKeyDictionary()


@dataclass
class Candidate:
    subject: int
    box: Box
    cue: str  # the caller's `box_cue`
    evidence: Evidence
    crop: Box | None = None  # the part of the picture whose looks speak for it
    score: float = 0.0
    match: Match | None = None  # the writing that it comes from

    @property
    def is_spelled_out(self) -> bool:
        """Whether it boxes the whole name, as words of their own."""
        if self.match is None or self.cue != "text":
            return False
        own = self.match.evidence
        is_whole = own["written_likeness"] >= SPELLED_OUT and own["written_share"] == 1 and not own["written_in_a_word"]
        return is_whole and bool(own["written_capital"] or own["written_length"] >= log(TELLING_LETTERS))


class ReadName(NamedTuple):
    """A name that the reader has found in a picture's words."""

    entity: Entity  # its offsets are in the block's text
    role: str
    words: list[WrittenWord]
    block: Block

    @property
    def name(self) -> str:
        return encodable(" ".join(self.entity.word.split()))

    @property
    def box(self) -> Box:
        return around(self.words)

    @property
    def confidence(self) -> float:
        return min(word.confidence for word in self.words)

    def touches(self, boxes: Sequence[Box]) -> bool:
        return any(max(box.share_inside(w.box), w.box.share_inside(box)) > 0.5 for box in boxes for w in self.words)

    def is_namesake_of(self, subject: Subject) -> bool:
        """These words were read as another name, or the catalogue has refused them to this entry."""
        if subject.reader_score is not None:
            return self.entity.score >= SURE and self.name not in subject.spellings
        if subject.entry is None or self.entity.entry == subject.entry or self.entity.score < SURE:
            return False
        if any(spelled_alike(self.name, own) for own in subject.entry.spellings):
            return self.entity.entry is not None or subject.entry.description is not None
        return self.role == "person" or self.entity.entry is not None


def writing_in(shown: Shown) -> Writing:
    if shown not in _writings:
        _writings[shown] = Writing(shown.words)
    return _writings[shown]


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
    reading: Sequence[ReadName] = ()
    candidates: list[Candidate] = field(default_factory=list)

    @cached_property
    def matches(self) -> list[list[Match]]:
        """For each subject, where its name is written."""
        return [self._matches(subject) for subject in self.subjects]

    def _matches(self, subject: Subject) -> list[Match]:
        found = [match for spelling in subject.spellings for match in self.writing.find(spelling)]
        others, kept = [one for one in self.reading if one.is_namesake_of(subject)], list[Match]()
        for match in sorted(found, key=lambda match: -match.quality) if subject.other_spellings else found:
            is_known = subject.other_spellings and any(
                match.boxes[0].share_inside(b) > 0.5 for o in kept for b in o.boxes
            )
            if not is_known and not any(other.touches(match.boxes) for other in others):
                kept.append(match)
        return kept

    def best_scores(self) -> dict[int, float]:
        """By subject, that of its best candidate."""
        return {one.subject: one.score for one in sorted(self.candidates, key=lambda one: one.score)}

    @cached_property
    def legibility(self) -> float:
        """The OCR's mean confidence: where it reads all else badly, a name is likely to be garbled too."""
        return sum(word.confidence for word in self.shown.words) / max(len(self.shown.words), 1)


def phrase_of(subject: Subject, shown: Shown) -> str:
    """What the grounder is asked for. It sees faces unpainted, so beside one it is told no name at all."""
    return subject.name if subject.mentions and subject.has_looks and not shown.scene.faces else subject.prompt


class Cue(NamedTuple):
    features: tuple[str, ...]  # every name that its evidence may hold
    propose: Callable[[Case], Iterable[Candidate]] = lambda _: ()
    describe: Callable[[Case, Candidate], Evidence] = lambda *_: {}  # what it says of any cue's candidate
