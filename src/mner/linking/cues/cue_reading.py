"""The reading cue: what the reader makes of the words that a name is written in."""

from math import log

from ...processing.entities import Box
from ..candidates import Candidate, Case, Cue, Evidence

FEATURES = (
    *("read_here", "read_logit", "read_as_a_whole", "read_in_role", "read_as_listed", "read_in_capitals"),
    *("read_block_words", "read_line_size", "read_at_the_edge", "read_legibility"),
)
EDGE = 0.005  # of the picture; a word that reaches it may be cut


def _describe(case: Case, candidate: Candidate) -> Evidence:
    if candidate.match is None or case.subjects[candidate.subject].mentions:
        return {}
    subject, written = case.subjects[candidate.subject], candidate.match.boxes
    evidence: Evidence = {"read_legibility": case.legibility}
    if not (over := [one for one in case.reading if one.touches(written)]):
        return evidence
    read = max(over, key=lambda one: one.box.overlap(Box.around(*written)))
    score, box = min(max(read.entity.score, 1e-3), 1 - 1e-3), read.box
    return evidence | {
        "read_here": 1.0,
        "read_logit": log(score / (1 - score)),
        "read_as_a_whole": box.overlap(Box.around(*written)),
        "read_in_role": read.role == subject.role,
        "read_as_listed": subject.entry is not None and read.entity.entry == subject.entry,
        "read_in_capitals": read.entity.word.isupper(),
        "read_block_words": log(1 + len(read.block.words) - len(read.words)),
        "read_line_size": log(max(min(written[0].height, written[0].width), 1e-3)) + 3,
        "read_at_the_edge": min(box.xmin, 1 - box.xmax) < EDGE,
    }


READING = Cue(FEATURES, describe=_describe)
