"""Finds the names in a picture, whatever the text says: those written in it, well-known logos, and a catalogue's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..linking.assignment import assign
from ..linking.candidates import Case, ReadName
from ..linking.cue_linker import CueLinker, offers_of
from ..linking.cues.cue_examples import example_regions
from ..linking.lookouts import Lookout
from ..linking.roles import Roles
from ..linking.subjects import Subject, unmentioned
from ..linking.written_names import spelled_alike
from ..perception.perceiver import Shown
from ..processing.call_options import CallOptions
from ..processing.entities import WHOLE, Box, Entity, Entry
from ..processing.names import fullest_names, name_key
from .entry_vectors import EntryVectors
from .tagged import Tagged


@dataclass
class Search:
    """One picture of a post. With `every_name` false, only a catalogue's names are looked for."""

    post: Tagged
    image_index: int
    shown: Shown
    every_name: bool
    crops: list[Box] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)


ReadPictures = Callable[[Sequence[Search], CallOptions], list[list[ReadName]]]


def _with_read_names(known: list[Subject], reading: Sequence[ReadName]) -> list[Subject]:
    """One subject a name. What the OCR spells nearly as a listed or well-known name is that name."""
    subjects, by_key = list(known), {name_key(one.name): one for one in reversed(known)}
    unlisted = sorted((one for one in reading if one.entity.entry is None), key=lambda one: -one.entity.score)
    people = iter(fullest_names([one.name for one in unlisted if one.role == "person"]))
    for read in unlisted:
        name = next(people) if read.role == "person" else read.name
        same = by_key.get(name_key(name)) or next((one for one in subjects if spelled_alike(one.name, name)), None)
        if same is None or same.entry is not None:  # the catalogue has had its say: this is a namesake
            subjects.append(same := unmentioned(name, read.role))
            same.type, same.reader_score = read.entity.type, read.entity.score * read.confidence
        by_key[name_key(name)] = same
        same.other_spellings += (read.name,) * (read.name not in same.spellings)
    return subjects


class Spotter:
    def __init__(self, finder: CueLinker, roles: Roles, entries: EntryVectors, read: ReadPictures) -> None:
        self.finder, self.roles, self.entries, self.read = finder, roles, entries, read
        self.config = finder.linker.config

    @cached_property
    def well_known(self) -> Lookout:
        names = self.config.known_names
        vectors = self.finder.linker.cohort.weight[: len(names)].detach().float().cpu()
        return Lookout([Entry(name, name) for name in names], ["organization"] * len(names), vectors, is_listed=False)

    def _brand_type(self, post: Tagged) -> str | None:
        return next((one.name for one in post.types if self.roles.of_type(one.name) == "organization"), None)

    def _lookouts(self, search: Search, listed: Lookout | None) -> list[Lookout]:
        knows_logos = search.every_name and self.config.known_names and self._brand_type(search.post)
        return [*([listed] if listed else []), *([self.well_known] if knows_logos else [])]

    def _crops(self, shown: Shown, lookouts: Sequence[Lookout]) -> list[Box]:
        """The likely logos. They do not depend on the names, so a long list costs no more than a short one."""
        if "looks" not in self.config.cues or not any(one.has_looks for one in lookouts):
            return []
        logos = shown.scene.named["logo"].best("logo")[: self.config.max_crops]
        whole = [WHOLE] * any(one.has_things for one in lookouts)
        return [box for box, score in logos if score >= self.config.logo_floor] + whole

    def _shortlist(self, search: Search, lookouts: Sequence[Lookout]) -> Iterator[Subject]:
        shown, matcher, taken = search.shown, self.finder.linker.examples, set[str]()
        for lookout in lookouts:
            regions = example_regions(shown) if lookout.examples else ()
            placed = [matcher.place(shown.crops[box][None])[0] for box in regions] if matcher else []
            numbers = lookout.shortlist(self.finder.writing(shown), [shown.crops[box] for box in search.crops], placed)
            subjects = [one for one in map(lookout.subject, numbers) if name_key(one.name) not in taken]
            taken.update(name_key(spelling) for one in subjects for spelling in one.spellings)
            yield from subjects

    def _has_words_to_read(self, search: Search) -> bool:
        writing = self.finder.writing(search.shown)
        names = (spelling for one in search.subjects for spelling in one.spellings)
        return bool(writing.lines) and (search.every_name or any(map(writing.find, names)))

    def cases(self, searches: Sequence[Search], options: CallOptions) -> list[Case]:
        """One for each search, with all the evidence for its candidates."""
        listed = self.entries(options.catalogue) if options.catalogue else None
        lookouts = [self._lookouts(search, listed) for search in searches]
        for search, own in zip(searches, lookouts, strict=True):
            search.crops = self._crops(search.shown, own)
        regions = example_regions if listed and listed.examples else lambda _: ()
        self.finder.perceiver.look_closer(
            [(one.shown, box) for one in searches for box in (*one.crops, *regions(one.shown))]
        )
        for search, own in zip(searches, lookouts, strict=True):
            search.subjects = list(self._shortlist(search, own))
        is_read = list(map(self._has_words_to_read, searches))
        readings = iter(self.read([one for one, read in zip(searches, is_read, strict=True) if read], options))
        cases = []
        for search, read in zip(searches, is_read, strict=True):
            reading = next(readings) if read else []
            subjects = self._with_listed(search.subjects, reading, listed)
            subjects = _with_read_names(subjects, reading) if search.every_name else subjects
            cases += self.finder.cases(subjects, {search.image_index: search.shown}, reading)
            self.finder.looks.add_evidence(cases[-1], cases[-1].candidates, search.crops)
        return cases

    def _with_listed(
        self, subjects: list[Subject], reading: Sequence[ReadName], listed: Lookout | None
    ) -> list[Subject]:
        """The catalogue may know a written name by a form that is not among its spellings, such as a surname."""
        by_entry = {one.entry.id: one for one in subjects if one.entry}
        for read in reading:
            if listed and (entry := read.entity.entry):
                if entry.id not in by_entry:
                    subjects = [*subjects, by_entry.setdefault(entry.id, listed.subject(listed.number_of[entry.id]))]
                by_entry[entry.id].other_spellings += (read.name,) * (read.name not in by_entry[entry.id].spellings)
        return subjects

    def _is_shown(self, subject: Subject, score: float, box_score: float, options: CallOptions) -> bool:
        """A caller's `box_threshold` decides on listed names, and `threshold` on the others."""
        if subject.examples is not None and "box_threshold" not in options.given:
            return score >= self.config.example_threshold
        has_namer = self.finder.linker.namer is not None
        if subject.entry is not None and ("box_threshold" in options.given or not has_namer):
            return box_score >= options.box_threshold
        if subject.entry is None and ("threshold" in options.given or not has_namer):
            return score > options.threshold
        return score >= (self.config.listed_threshold if subject.entry else self.config.name_threshold)

    def _entities(self, search: Search, case: Case, scores: dict[int, float], options: CallOptions) -> Iterator[Entity]:
        best = case.best_scores()
        floors = {
            at: min(best[at], options.box_threshold)
            for at, score in scores.items()
            if self._is_shown(case.subjects[at], score, best[at], options)
        }
        for at, place in enumerate(assign(case.subjects, offers_of(case, floors), scores)):
            if place:
                one = case.subjects[at]
                kind = self.entries.types_of([one.entry])[0] if one.entry else one.type or self._brand_type(search.post)
                sightings = tuple(map(search.shown.prepared.placed, place))
                yield Entity(kind or "ORG", one.name, score=scores[at], sightings=sightings, entry=one.entry)

    def __call__(self, searches: Sequence[Search], options: CallOptions) -> None:
        """Adds what it finds to the searches' posts."""
        cases = self.cases(searches, options)
        self.finder.score([candidate for case in cases for candidate in case.candidates])
        by_name = list(map(self.finder.name_scores, cases))
        for search, case, scores, by_examples in zip(
            searches, cases, by_name, self.finder.by_examples(cases), strict=True
        ):
            scores |= {at: max(score, scores.get(at, 0)) for at, score in by_examples.items()}
            for entity in self._entities(search, case, scores, options):
                search.post.add_pictured(entity, lambda name: self.roles.of_type(name) == "person")
