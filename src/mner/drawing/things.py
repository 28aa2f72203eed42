"""The things that a post's entities stand for. Each has one colour, however it is spelled."""

import colorsys
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ..processing.entities import Sighting
from ..processing.names import fullest_by_type, name_key

COLOURS = ("#0072b2", "#bf4f00", "#00805d", "#b5458c", "#8a6d00", "#6a4fc9", "#007c88", "#c62828")
GOLDEN_TURN = 0.381966
LIGHTEST = 0.175  # the luminance at which white letters still have a contrast of 4.5 to 1


class Mention(NamedTuple):
    name: str
    type: str  # empty for a watched name in an older file
    id: str | None
    place: tuple[int, int] | None  # in the text; None for a name that the picture shows
    is_tag: bool  # a hashtag or a handle
    sightings: list[Sighting]


@dataclass(eq=False)
class Thing:
    name: str
    type: str
    id: str | None
    colour: str
    in_text: bool
    sightings: list[Sighting] = field(default_factory=list)  # the best first
    number: int = 0  # that its boxes carry


def _palette() -> Iterator[str]:
    """Colours without end, each dark enough for white letters. Past the first eight, hues fill the widest gap."""
    yield from COLOURS
    for number in count(1):
        red, green, blue = colorsys.hsv_to_rgb(number * GOLDEN_TURN % 1, 0.85, 0.9)
        luminance = 0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2
        shade = min(1, LIGHTEST / luminance) ** (1 / 2.2) * (0.7 if number % 2 else 1)
        yield "#" + bytes(int(255 * shade * part) for part in (red, green, blue)).hex()


def _types(mentions: Sequence[Mention]) -> list[str]:
    """A reader often types a hashtag apart from the words that it spells, so the words decide."""
    spelled = {name_key(one.name): one.type for one in reversed(mentions) if one.type and not one.is_tag}
    return [spelled.get(name_key(one.name), one.type) if one.is_tag or not one.type else one.type for one in mentions]


def things_of(mentions: Sequence[Mention]) -> list[Thing]:
    """The thing of each mention. The text's mentions come first."""
    types, palette, things, own = _types(mentions), _palette(), dict[Hashable, Thing](), []
    names = list(zip(fullest_by_type([one.name for one in mentions], types), types, strict=True))
    ids = {name: one.id for name, one in zip(names, mentions, strict=True) if one.id}
    for name, one in zip(names, mentions, strict=True):
        listed = one.id or ids.get(name)
        if (key := listed or name) not in things:
            things[key] = Thing(*name, listed, next(palette), one.place is not None)
        things[key].sightings += one.sightings
        own.append(things[key])
    for number, thing in enumerate((thing for thing in things.values() if thing.sightings), 1):
        places = dict[Hashable, Sighting]()
        for seen in thing.sightings:
            places.setdefault((seen.box, seen.image_index, seen.time), seen)
        thing.number, thing.sightings = number, list(places.values())
    return own
