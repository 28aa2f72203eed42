"""What every way of giving boxes shares, and the plain way, which asks the grounder alone."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from .configuration_mner import MnerConfig
from .evidence import Mention, subjects_of
from .roles import role_of
from .queries import default_visual_prompt
from .region_finder import Box, PreparedImage, RegionFinder
from .vector_cache import VectorCache

CUE_OF_ROLE = {"person": "person", "organization": "logo", "place": "landmark", "thing": "object"}


class Placed(NamedTuple):
    """The keys that an entity gains with a box."""

    box: Box | None = None
    box_score: float | None = None
    box_cue: str | None = None
    image_index: int | None = None


class BoxFinder:
    """A checkpoint without a linker ranks the grounder's regions by the type's prompt and the entity's words."""

    def __init__(self, regions: RegionFinder, config: MnerConfig) -> None:
        self.regions, self.config = regions, config
        self.phrases = VectorCache(lambda phrases: self.regions.embed(phrases))
        self.role_of = cache(lambda type_name: role_of(type_name, self.phrases))

    def mentions(self, text: str, spans: Sequence[tuple[int, int, str]], prompts: Mapping[str, str]) -> list[Mention]:
        """From each entity's start, end and type."""
        return [
            Mention(start, end, name, self.role_of(name), prompts.get(name) or default_visual_prompt(name))
            for start, end, name in spans
        ]

    def link(
        self, text: str, mentions: Sequence[Mention], images: Sequence[PreparedImage], threshold: float
    ) -> list[Placed]:
        hides = self.config.hide_person_names
        several = sum(subject.is_person for subject in subjects_of(text, mentions)) > 1
        asked = [at for at, mention in enumerate(mentions) if not (hides and several and mention.role == "person")]
        prompts = {mention.type_name: mention.prompt for mention in mentions}
        names = [
            (mention.prompt if hides and mention.role == "person" else mention.name_in(text), mention.type_name)
            for mention in map(mentions.__getitem__, asked)
        ]
        placed = [Placed()] * len(mentions)
        for number, prepared in enumerate(images):
            links = self.regions.link(prepared, names, prompts, self.config.num_regions, threshold)
            for at, link in zip(asked, links, strict=True):
                if link is not None and link[1] > (placed[at].box_score or 0):
                    placed[at] = Placed(*link, CUE_OF_ROLE[mentions[at].role], number)
        return placed

    def spot(self, names: Sequence[str], images: Sequence[PreparedImage], threshold: float) -> list[Placed]:
        raise ValueError("spot needs a model with a linker, such as a built-in one or one trained from it")
