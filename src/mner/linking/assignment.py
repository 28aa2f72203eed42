"""Shares out scored candidates among a post's subjects, the best first."""

from collections.abc import Iterable, Mapping, Sequence

from ..processing.entities import Box, Sighting, best_first
from ..processing.names import same_name
from .subjects import Subject

SAME_REGION_IOU = 0.5
Places = list[tuple[Sighting, ...]]  # for each subject


def is_same_place(one: Sighting, other: Sighting) -> bool:
    """A subject's name inside its logo is one place. A person is in one place a picture, and a name tag in another."""
    if (one.image_index, one.time) != (other.image_index, other.time) or (one.box_cue == "person") != (
        other.box_cue == "person"
    ):
        return False
    return one.box_cue == "person" or max(one.box.share_inside(other.box), other.box.share_inside(one.box)) > 0.5


def assign(
    subjects: Sequence[Subject], offers: Iterable[tuple[int, Sighting]], merits: Mapping[int, float] | None = None
) -> Places:
    """Two different things never share a box, and every subject gets its first before any gets a second.

    Subjects choose in the order of their `merits`, or else of their boxes' scores.
    """
    kept: list[list[Sighting]] = [[] for _ in subjects]
    taken: dict[int, list[tuple[Subject, Box]]] = {}

    def is_free(subject: Subject, offer: Sighting) -> bool:
        return all(
            other is subject or not (subject.is_person or other.is_person) and same_name(subject.name, other.name)
            for other, box in taken.get(offer.image_index, ())
            if box.overlap(offer.box) > SAME_REGION_IOU
        )

    ranked = sorted(offers, key=lambda pair: (-merits[pair[0]] if merits else 0, -pair[1].box_score))
    for is_first in (True, False):
        for number, offer in ranked:
            is_new = is_first != bool(kept[number]) and not any(is_same_place(offer, own) for own in kept[number])
            if is_new and is_free(subjects[number], offer):
                kept[number].append(offer)
                taken.setdefault(offer.image_index, []).append((subjects[number], offer.box))
    return [best_first(*own) for own in kept]
