"""The catalogues that requests bring."""

import asyncio
from collections.abc import Sequence

from ..processing.catalogues import Catalogue
from ..processing.media.clips import Clip
from .intake import Intake, Media
from .schemas import Entry
from .settings import Refusal

CATALOGUES_KEPT = 8


def _built(entries: Sequence[Entry], examples: Sequence[Sequence[Media]]) -> tuple[str, Catalogue]:
    catalogue = Catalogue(dict(entry) | {"examples": own} for entry, own in zip(entries, examples, strict=True))
    return catalogue.digest, catalogue


class Catalogues:
    """Equal ones are one object, so what was worked out for it serves the next request too."""

    def __init__(self) -> None:
        self.recent: dict[str, Catalogue] = {}

    async def of(self, entries: Sequence[Entry], intake: Intake) -> Catalogue:
        examples = await intake.take([entry.examples for entry in entries], "catalogue entry {}, example {}")
        if clips := [at for at, own in enumerate(examples) if any(isinstance(one, Clip) for one in own)]:
            raise Refusal(422, f"catalogue entry {clips[0]}: an example is a still picture")
        try:
            digest, catalogue = await asyncio.to_thread(_built, entries, examples)
        except ValueError as error:
            raise Refusal(422, str(error)) from None
        self.recent[digest] = catalogue = self.recent.pop(digest, catalogue)
        if len(self.recent) > CATALOGUES_KEPT:
            del self.recent[next(iter(self.recent))]
        return catalogue
