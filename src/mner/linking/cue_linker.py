"""Gives boxes by a learned linker: the cues propose, the linker scores, and the best pairs are taken first."""

from collections.abc import Callable, Mapping, Sequence

from ..modeling.linker.modeling_linker import Linker
from ..perception.perceiver import Perceiver, Shown
from ..processing.entities import Box, Sighting
from .assignment import Places, assign
from .candidates import Candidate, Case, phrase_of
from .cues.cue_looks import Looks
from .features import check_features, cues_of, evidence_table
from .subjects import Subject
from .written_names import Writing

CERTAIN = 0.95  # no crop is scored for an entity that already has a box this likely
Request = tuple[Sequence[Subject], Mapping[int, Shown]]  # what to look for, and a post's pictures by their place in it


class CueLinker:
    def __init__(self, perceiver: Perceiver, looks: Looks, roles_of: Callable[[list[str]], list[str]]) -> None:
        self.perceiver, self.looks, self.roles_of = perceiver, looks, roles_of
        self.linker: Linker = looks.linker
        self.cues = cues_of(self.linker.config)
        check_features(self.linker.config)

    def cases(self, subjects: Sequence[Subject], pictures: Mapping[int, Shown]) -> list[Case]:
        """Each with its candidates, and all their evidence but that of their looks."""
        people, cases = sum(shown.scene.people_shown for shown in pictures.values()), []
        for index, shown in pictures.items():
            asked = [own for one in subjects if not one.is_person for own in (one.prompt, phrase_of(one, shown))]
            asked = list(dict.fromkeys(asked))
            phrases = shown.scene.rank(self.perceiver.phrases(asked), asked) if asked else shown.scene.views
            writing = Writing(shown.words if "text" in self.linker.config.cues else [])
            cases.append(case := Case(shown, index, subjects, people, writing, phrases, self.roles_of))
            case.candidates = [candidate for cue in self.cues for candidate in cue.propose(case)]
            for candidate in case.candidates:
                candidate.evidence |= subjects[candidate.subject].evidence
                for cue in self.cues:
                    candidate.evidence |= cue.describe(case, candidate)
        return cases

    def _score(self, candidates: Sequence[Candidate]) -> None:
        if candidates:
            table = evidence_table([candidate.evidence for candidate in candidates], self.linker.config.features)
            for candidate, score in zip(candidates, self.linker(table.to(self.linker.device)).tolist(), strict=True):
                candidate.score = score

    def _hopeful(self, case: Case) -> tuple[list[Candidate], list[Box]]:
        """The few crops that could change the answer, and the candidates of the names that they could change it for."""
        config, certain = self.linker.config, {one.subject for one in case.candidates if one.score >= CERTAIN}
        hopeful = [
            (one.subject, one.crop)
            for one in sorted(case.candidates, key=lambda candidate: -candidate.score)
            if one.crop and one.subject not in certain
            if one.score >= (config.crop_threshold if case.subjects[one.subject].mentions else config.watch_threshold)
        ]
        crops = list(dict.fromkeys(crop for _, crop in hopeful))[: config.max_crops]
        asked = {subject for subject, crop in hopeful if crop in crops}
        return [candidate for candidate in case.candidates if candidate.subject in asked], crops

    def __call__(self, requests: Sequence[Request], threshold: float) -> list[Places]:
        each = [self.cases(*request) for request in requests]
        cases = [case for own in each for case in own]
        self._score([candidate for case in cases for candidate in case.candidates])
        if "looks" in self.linker.config.cues:
            closer = [(case, *self._hopeful(case)) for case in cases]
            self.perceiver.look_closer([(case.shown, crop) for case, _, crops in closer for crop in crops])
            for case, candidates, crops in closer:
                self.looks.add_evidence(case, candidates, crops)
            self._score([candidate for _, candidates, _ in closer for candidate in candidates])
        offers = (
            (
                (one.subject, Sighting(one.box, one.score, one.cue, case.image_index))
                for case in own
                for one in case.candidates
            )
            for own in each
        )
        return [assign(subjects, own, threshold) for (subjects, _), own in zip(requests, offers, strict=True)]
