"""Encodes a catalogue for pictures, once: each entry's role, and the vectors of its name and of its examples."""

from collections import Counter
from collections.abc import Sequence
from threading import Lock
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from ..linking.cue_linker import CueLinker
from ..linking.cues.cue_looks import caption_of
from ..linking.lookouts import Lookout
from ..linking.roles import Roles
from ..linking.subjects import ROLES, unmentioned
from ..perception.encoders import Store
from ..perception.perceiver import Shown
from ..processing.catalogues import Catalogue, example_digest
from ..processing.entities import WHOLE, Entry
from ..processing.media.images import ImageError, describe, open_still
from .resolving import entry_types

NO_EXAMPLES = "this model's linker cannot match examples; use a built-in model, or train it with `linker: builtin`"


class EntryVectors:
    def __init__(self, linker: CueLinker, roles: Roles, store: Store) -> None:
        self.finder, self.eyes, self.roles, self.store = linker, linker.perceiver, roles, store
        self._lookouts: WeakKeyDictionary[Catalogue, Lookout] = WeakKeyDictionary()
        self._encoding: WeakKeyDictionary[Catalogue, Lock] = WeakKeyDictionary()

    def types_of(self, entries: Sequence[Entry]) -> list[str]:
        return entry_types(entries, self.roles.types_of)

    def _names(self, entries: Sequence[Entry]) -> Tensor:
        """[N,1+e]: the role's number, and the name's vector."""
        roles = [self.roles.of_type(name) for name in self.types_of(entries)]
        rows = torch.zeros(len(entries), 1 + self.finder.linker.cohort.embedding_dim)
        rows[:, 0] = torch.tensor(list(map(ROLES.index, roles)))
        subjects = (unmentioned(entry.name, role) for entry, role in zip(entries, roles, strict=True))
        # Examples say how it looks, and its name may be a person's, or mean nothing to the matcher.
        captions = {
            at: caption_of(one) for at, one in enumerate(subjects) if one.has_looks and not entries[at].examples
        }
        if captions and "looks" in self.finder.linker.config.cues:
            rows[list(captions), 1:] = self.finder.looks.names(list(captions.values()))
        return rows

    def _example(self, entry: Entry, example: object) -> Shown:
        try:
            [shown] = self.eyes.perceive([self.eyes.prepare(open_still(example))])
        except ImageError as error:
            raise ValueError(f"an example of {entry.name!r}: {error}") from error
        what = f"the example {describe(example)} of {entry.name!r}"
        if shown.prepared.blank:
            raise ValueError(f"{what} is of one colour, and shows nothing")
        if shown.scene.faces and not entry.type and self.roles.of_names([entry.name]) == ["person"]:
            raise ValueError(f"{what} shows a person, who is never matched by looks; for a brand, give its type")
        return shown

    def _examples(self, given: Sequence[tuple[Entry, object]]) -> Tensor:
        vectors = []
        for entry, example in given:
            self.eyes.look_closer([(shown := self._example(entry, example), WHOLE)])
            vectors.append(shown.crops[WHOLE])
        return torch.stack(vectors)

    def _encode(self, entries: Sequence[Entry]) -> Lookout:
        keys = [repr((entry.name, entry.type, bool(entry.examples))) for entry in entries]
        rows = self.store(keys, lambda places: self._names([entries[at] for at in places]))
        lookout = Lookout(entries, [ROLES[int(role)] for role in rows[:, 0].tolist()], rows[:, 1:].contiguous())
        owners = [number for number, entry in enumerate(entries) for _ in entry.examples]
        if not (given := [(entry, example) for entry in entries for example in entry.examples]):
            return lookout
        if (matcher := self.finder.linker.examples) is None:
            raise ValueError(NO_EXAMPLES)
        if person := next((entries[at] for at in owners if lookout.roles[at] == "person"), None):
            raise ValueError(f"{person.name!r} is a person, who is never matched by looks; remove the examples")
        keys = [repr((entry.name, entry.type, example_digest(entry, example))) for entry, example in given]
        vectors = self.store(keys, lambda places: self._examples([given[at] for at in places]))
        counts = Counter(owners)
        lookout.examples = dict(zip(counts, map(matcher.joined, vectors.split(list(counts.values()))), strict=True))
        return lookout

    def __call__(self, catalogue: Catalogue) -> Lookout:
        if catalogue not in self._lookouts:
            with self._encoding.setdefault(catalogue, Lock()):
                if catalogue not in self._lookouts:
                    self._lookouts[catalogue] = self._encode(catalogue.entries)
        return self._lookouts[catalogue]
