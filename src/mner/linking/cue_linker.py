"""Gives boxes by a learned linker: the cues propose, the linker scores, and the best pairs are taken first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress

from ..modeling.linker.modeling_linker import Linker
from ..perception.perceiver import Perceiver, Shown
from ..processing.entities import Box, Sighting
from .assignment import Places, assign
from .candidates import Candidate, Case, ReadName, phrase_of, writing_in
from .cues.cue_examples import example_regions, match_examples
from .cues.cue_looks import Looks
from .features import check_features, cues_of, evidence_table
from .naming import name_evidence
from .subjects import Subject
from .written_names import Writing

CERTAIN = 0.95  # no crop is scored for an entity that already has a box this likely
Request = tuple[Sequence[Subject], Mapping[int, Shown]]  # what to look for, and a post's pictures by their place in it


def offers_of(case: Case, floors: Mapping[int, float]) -> Iterator[tuple[int, Sighting]]:
    """The candidates that reach their subject's floor. A name seen at all is seen wherever it is spelled out."""
    seen = {one.subject for one in case.candidates if one.score >= floors.get(one.subject, 2)}
    for one in case.candidates:
        if one.subject in seen and (one.score >= floors[one.subject] or one.is_spelled_out):
            yield one.subject, Sighting(one.box, one.score, one.cue, case.image_index)


class CueLinker:
    def __init__(self, perceiver: Perceiver, looks: Looks, roles_of: Callable[[list[str]], list[str]]) -> None:
        self.perceiver, self.looks, self.roles_of = perceiver, looks, roles_of
        self.linker: Linker = looks.linker
        self.cues = cues_of(self.linker.config)
        check_features(self.linker.config)

    def writing(self, shown: Shown) -> Writing:
        return writing_in(shown) if "text" in self.linker.config.cues else Writing([])

    def cases(
        self, subjects: Sequence[Subject], pictures: Mapping[int, Shown], reading: Sequence[ReadName] = ()
    ) -> list[Case]:
        """Each with its candidates, and all their evidence but that of their looks."""
        people, cases = sum(shown.scene.people_shown for shown in pictures.values()), []
        for index, shown in pictures.items():
            asked = [own for one in subjects if not one.is_person for own in (one.prompt, phrase_of(one, shown))]
            asked = list(dict.fromkeys(asked))
            phrases = shown.scene.rank(self.perceiver.phrases(asked), asked) if asked else shown.scene.views
            case = Case(shown, index, subjects, people, self.writing(shown), phrases, self.roles_of, reading)
            case.candidates = [candidate for cue in self.cues for candidate in cue.propose(case)]
            for candidate in case.candidates:
                candidate.evidence |= subjects[candidate.subject].evidence
                for cue in self.cues:
                    candidate.evidence |= cue.describe(case, candidate)
            cases.append(case)
        return cases

    def score(self, candidates: Sequence[Candidate]) -> None:
        if candidates:
            table = evidence_table([candidate.evidence for candidate in candidates], self.linker.config.features)
            for candidate, score in zip(candidates, self.linker(table.to(self.linker.device)).tolist(), strict=True):
                candidate.score = score

    def name_scores(self, case: Case) -> dict[int, float]:
        """By subject, from its scored candidates. Without a namer, a name is as sure as its reader or its box."""
        found, config = name_evidence(case.candidates), self.linker.config
        if found and self.linker.namer is not None:
            table = evidence_table(list(found.values()), config.name_features).to(self.linker.device)
            return dict(zip(found, self.linker.namer.probabilities(table).tolist(), strict=True))
        best = case.best_scores()
        return {at: case.subjects[at].reader_score or best[at] for at in found}

    def by_examples(self, cases: Sequence[Case]) -> list[dict[int, float]]:
        """See `match_examples`. It follows the scoring of the other candidates."""
        asked = [any(subject.examples is not None for subject in case.subjects) for case in cases]
        shown = (case.shown for case in compress(cases, asked))
        self.perceiver.look_closer([(one, crop) for one in shown for crop in example_regions(one)])
        matcher = self.linker.examples
        return [
            match_examples(matcher, case) if matcher and own else {} for case, own in zip(cases, asked, strict=True)
        ]

    def _hopeful(self, case: Case) -> tuple[list[Candidate], list[Box]]:
        """The few crops that could change the answer, and the candidates of the names that they could change it for."""
        config, certain = self.linker.config, {one.subject for one in case.candidates if one.score >= CERTAIN}
        hopeful = [
            (one.subject, one.crop)
            for one in sorted(case.candidates, key=lambda candidate: -candidate.score)
            if one.crop and one.subject not in certain and one.score >= config.crop_threshold
        ]
        crops = list(dict.fromkeys(crop for _, crop in hopeful))[: config.max_crops]
        asked = {subject for subject, crop in hopeful if crop in crops}
        return [candidate for candidate in case.candidates if candidate.subject in asked], crops

    def __call__(self, requests: Sequence[Request], threshold: float) -> list[Places]:
        """For the names of a text."""
        each = [self.cases(*request) for request in requests]
        cases = [case for own in each for case in own]
        self.score([candidate for case in cases for candidate in case.candidates])
        if "looks" in self.linker.config.cues:
            closer = [(case, *self._hopeful(case)) for case in cases]
            self.perceiver.look_closer([(case.shown, crop) for case, _, crops in closer for crop in crops])
            for case, candidates, crops in closer:
                self.looks.add_evidence(case, candidates, crops)
            self.score([candidate for _, candidates, _ in closer for candidate in candidates])
        self.by_examples(cases)
        places = []
        for (subjects, _), own in zip(requests, each, strict=True):
            floors = dict.fromkeys(range(len(subjects)), threshold)
            places.append(assign(subjects, [offer for case in own for offer in offers_of(case, floors)]))
        return places
