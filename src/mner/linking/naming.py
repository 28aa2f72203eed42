"""How likely a picture is to show a name that the text does not hold, whether or not its box is tight."""

from collections.abc import Sequence
from math import log

from .candidates import Candidate, Evidence
from .cues.cue_reading import FEATURES as READ
from .subjects import ROLES
from .written_names import MATCH_FEATURES

OWN_FEATURES = ("box_logit", "written_times")
FEATURES = (
    *(*OWN_FEATURES, *READ, *MATCH_FEATURES, *(f"role_{role}" for role in ROLES)),
    *("listed", "list_size", "well_known", "name_words", "lines", "off_centre", "size", "written_anywhere"),
    *("cue_text", "cue_logo", "here_logo", "here_named_logo", "best_person", "largest_face"),
    *(f"best_look_{measure}" for measure in ("known", "logit", "lead", "rank", "share")),
)


def name_evidence(candidates: Sequence[Candidate]) -> dict[int, Evidence]:
    """By subject: that of its best candidate, and of the best place where it is written."""
    ranked: dict[int, list[Candidate]] = {}
    for candidate in sorted(candidates, key=lambda one: -one.score):
        ranked.setdefault(candidate.subject, []).append(candidate)
    found = {}
    for subject, own in ranked.items():
        score = min(max(own[0].score, 1e-4), 1 - 1e-4)
        written = next((one.evidence for one in own if one.match is not None), {})
        times = log(1 + sum(one.is_spelled_out for one in own))
        found[subject] = written | own[0].evidence | {"box_logit": log(score / (1 - score)), "written_times": times}
    return found
