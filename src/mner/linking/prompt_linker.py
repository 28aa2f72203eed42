"""Gives boxes from the grounder alone, for a checkpoint without a linker."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from ..perception.perceiver import Perceiver, Shown
from ..processing.entities import Box, Sighting
from .assignment import Places, assign
from .cue_linker import Request
from .subjects import Subject

CUE_OF_ROLE = {"person": "person", "organization": "logo", "place": "landmark", "thing": "object"}


@dataclass
class PromptLinker:
    """The type's prompt and the name each propose k regions, scored by both together. A person has only the prompt."""

    perceiver: Perceiver
    k: int

    def _offers(self, subjects: Sequence[Subject], index: int, shown: Shown) -> Iterator[tuple[int, Sighting]]:
        several = sum(subject.is_person for subject in subjects) > 1
        asked = {
            number: (one.prompt, one.prompt if one.is_person else one.name)
            for number, one in enumerate(subjects)
            if not (several and one.is_person)
        }
        if not (phrases := list(dict.fromkeys(phrase for pair in asked.values() for phrase in pair))):
            return
        found, scores = self.perceiver.search(shown, self.perceiver.phrases(phrases), self.k)
        row_of = {phrase: row for row, phrase in enumerate(phrases)}
        for number, pair in asked.items():
            rows = torch.tensor([row_of[phrase] for phrase in pair])
            boxes, regions = (part[rows][found.mask[rows]] for part in (found.boxes, found.candidates))
            for box, score in zip(boxes.tolist(), scores[rows][:, regions].prod(0).sqrt().tolist(), strict=True):
                yield number, Sighting(Box(*box), score, CUE_OF_ROLE[subjects[number].role], index)

    def __call__(self, requests: Sequence[Request], threshold: float) -> list[Places]:
        """Its scores are no probabilities, so it vouches for one sighting at most."""
        results = []
        for subjects, pictures in requests:
            offers = [offer for index, shown in pictures.items() for offer in self._offers(subjects, index, shown)]
            results.append(
                [own[:1] for own in assign(subjects, [pair for pair in offers if pair[1].box_score >= threshold])]
            )
        return results
