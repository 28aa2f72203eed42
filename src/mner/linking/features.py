"""The cues by name, and the features that they declare. A name that no cue declares is refused, wherever it is met."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor

from ..modeling.base_classes import check_choice
from ..modeling.linker.linker_config import LinkerConfig
from .candidates import Cue, Evidence
from .cues.cue_layout import LAYOUT
from .cues.cue_looks import LOOKS
from .cues.cue_people import PEOPLE
from .cues.cue_reading import READING
from .cues.cue_text import TEXT
from .cues.cue_things import THINGS
from .naming import OWN_FEATURES
from .subjects import FEATURES as SUBJECT_FEATURES

ALWAYS = (THINGS, LAYOUT, READING)
CUES = {"text": TEXT, "people": PEOPLE, "looks": LOOKS}  # those that a linker's `cues` may name


def cues_of(config: LinkerConfig) -> list[Cue]:
    for name in config.cues:
        check_choice("a cue", name, CUES)
    return [*(cue for name, cue in CUES.items() if name in config.cues), *ALWAYS]


def declared_by(cues: Sequence[Cue]) -> list[str]:
    return sorted({*SUBJECT_FEATURES, *(name for cue in cues for name in cue.features)})


DECLARED = frozenset(declared_by([*CUES.values(), *ALWAYS])).union(OWN_FEATURES)


def check_features(config: LinkerConfig) -> None:
    if unknown := [
        name for name in (*config.features, *config.name_features) if name is not None and name not in DECLARED
    ]:
        raise ValueError(f"the linker reads the feature {unknown[0]!r}, which no cue of this mner gives: upgrade mner")


def evidence_table(rows: Sequence[Evidence], features: Sequence[str | None]) -> Tensor:
    """[C,F]. A feature that is None has no value, which the linker takes for its usual one."""
    if unknown := set().union(*rows) - DECLARED:
        raise ValueError(f"a cue gives the feature {min(unknown)!r} without declaring it")
    blank = [numpy.nan if name is None else 0.0 for name in features]
    values = [list(map(row.get, features, blank)) for row in rows]  # type: ignore[arg-type]
    return torch.from_numpy(numpy.array(values, numpy.float32)).view(len(rows), len(features))
