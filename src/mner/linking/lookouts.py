"""Many names to look out for, indexed so that a picture is asked only about the few that it may show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log

import torch
from torch import Tensor

from ..processing.entities import Entry
from .subjects import Subject, unmentioned
from .written_index import NameIndex
from .written_names import Writing

SHORT_LIST = 8  # so few names are all asked about
BY_LOOKS, BY_EXAMPLES = 2, 3  # the likeliest names of each crop


@dataclass(eq=False)
class Lookout:
    """A user's catalogue, or the well-known logos that a linker knows."""

    entries: Sequence[Entry]
    roles: Sequence[str]
    vectors: Tensor  # [N,e] of the names; zero for one that is never compared with pixels
    examples: dict[int, Tensor] = field(default_factory=dict)  # by entry, the joined vector of its example images
    is_listed: bool = True

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {entry.id: number for number, entry in enumerate(self.entries)}

    @cached_property
    def _has_looks(self) -> Tensor:
        return self.vectors.any(1)

    @cached_property
    def has_looks(self) -> bool:
        return bool(self._has_looks.any())

    @cached_property
    def has_things(self) -> bool:
        """Whether some name may be that of a whole picture, as a product's or a landmark's is."""
        return any(role != "organization" for role, has in zip(self.roles, self._has_looks, strict=True) if has)

    @cached_property
    def _spellings(self) -> tuple[NameIndex, list[int]]:
        owners = [number for number, entry in enumerate(self.entries) for _ in entry.spellings]
        return NameIndex([spelling for entry in self.entries for spelling in entry.spellings]), owners

    @cached_property
    def _all_examples(self) -> Tensor:
        return torch.stack(list(self.examples.values()))

    def subject(self, number: int) -> Subject:
        entry = self.entries[number]
        subject = unmentioned(entry.name, self.roles[number])
        subject.other_spellings, subject.examples = entry.aliases, self.examples.get(number)
        subject.vector = self.vectors[number] if self._has_looks[number] else None
        if self.is_listed:
            subject.entry = entry
            subject.evidence |= {"listed": 1.0, "list_size": log(len(self.entries))}
        else:
            subject.evidence["well_known"] = 1.0
        return subject

    def shortlist(self, writing: Writing, crops: Sequence[Tensor], for_examples: Sequence[Tensor] = ()) -> list[int]:
        """The entries that may be written in a picture, or that its crops' vectors are nearest to."""
        if len(self.entries) <= SHORT_LIST:
            return list(range(len(self.entries)))
        index, owners = self._spellings
        found = [owners[at] for at in index.written_in(writing)]
        if crops and self.has_looks:
            cosines = (torch.stack(list(crops)) @ self.vectors.T).masked_fill(~self._has_looks, -1)
            found += cosines.topk(BY_LOOKS if self.is_listed else 1).indices.flatten().tolist()
        if for_examples and self.examples:
            cosines, numbers = torch.stack(list(for_examples)) @ self._all_examples.T, list(self.examples)
            found += [numbers[at] for at in cosines.topk(min(BY_EXAMPLES, len(numbers))).indices.flatten().tolist()]
        return list(dict.fromkeys(found))
