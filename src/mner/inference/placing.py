"""Gives the entities of posts their sightings in the pictures that have been perceived."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..linking.cue_linker import CueLinker
from ..linking.lookouts import Lookout
from ..linking.prompt_linker import PromptLinker
from ..linking.roles import Roles
from ..linking.subjects import Subject, subjects_of
from ..perception.perceiver import Shown
from .tagged import Tagged, in_order

Seen = dict[int, Shown]  # all the still pictures of a post, or one frame, by their place in it


@dataclass
class Placer:
    linker: CueLinker | PromptLinker
    roles: Roles

    def subjects(self, one: Tagged, listed: Lookout | None = None) -> list[Subject]:
        """A listed name is also looked for by its entry's spellings and examples."""
        subjects = subjects_of(one.post.text, self.roles.mentions(one.entities, one.types))
        for subject in subjects:
            if entry := next(filter(None, (one.entities[at].entry for at in subject.mentions)), None):
                subject.other_spellings = tuple(own for own in entry.spellings if own != subject.name)
                subject.examples = listed.examples.get(listed.number_of[entry.id]) if listed else None
        return subjects

    def _confirm(self, one: Tagged, trial: Tagged) -> None:
        assert isinstance(self.linker, CueLinker)  # only a linker's config makes a span doubtful
        doubtful, proof = {entity.start for entity in one.doubtful}, self.linker.linker.config.proof_threshold
        for entity in (entity for entity in trial.entities if entity.start in doubtful and entity.sightings):
            if entity.sightings[0].box_cue != "person" and entity.sightings[0].box_score > proof:
                one.confirm(entity)

    def __call__(self, looks: Sequence[tuple[Tagged, Seen]], threshold: float, listed: Lookout | None) -> None:
        """Doubtful spans are tried on a copy of their post, so that they cannot change another entity's box."""
        trials = [
            (one, replace(one, entities=in_order(*one.entities, *one.doubtful)), seen)
            for one, seen in looks
            if one.doubtful
        ]
        asked = [(one, seen) for one, seen in (*looks, *(trial[1:] for trial in trials)) if one.entities]
        requests = [(self.subjects(one, listed), seen) for one, seen in asked]
        for (one, seen), (subjects, _), places in zip(asked, requests, self.linker(requests, threshold), strict=True):
            for subject, place in zip(subjects, places, strict=True):
                one.see(subject.mentions, [seen[at.image_index].prepared.placed(at) for at in place])
        for one, trial, _ in trials:
            self._confirm(one, trial)
