"""How many visible entities have a right box among their candidates: the most that any linker could find."""

from collections import Counter
from collections.abc import Sequence

import torch

from ..data.corpora.rows import Row
from ..data.row_images import perceive_rows
from ..inference.engine import Engine
from ..linking.cue_linker import CueLinker
from .grounded_metrics import hits
from .scoring import gold_of


@torch.inference_mode()
def candidate_recall(engine: Engine, rows: Sequence[Row]) -> dict[str, dict[str, float]]:
    """By the gold cue, with the gold entities given."""
    if engine.perceiver is None or not isinstance(engine.linker, CueLinker):
        raise ValueError("only a model with a linker has candidates")
    visible, reached = Counter[str](), Counter[str]()
    boxed = [row for row in rows if any(entity["boxes"] for entity in row["entities"])]
    for row, shown in perceive_rows(engine.eyes, boxed, "Finding candidates"):
        [case] = engine.linker.cases(engine.placer.subjects(gold_of(row, engine)), {0: shown})
        offered = [(case.subjects[one.subject], shown.prepared.in_pixels(one.box)._asdict()) for one in case.candidates]
        for at, entity in ((at, entity) for at, entity in enumerate(row["entities"]) if entity["boxes"]):
            keys = [entity.get("cue") or entity["type"], "(all)"]
            visible.update(keys)
            reached.update(
                keys * any(at in subject.mentions and hits(box, entity["boxes"]) for subject, box in offered)
            )
    return {cue: {"reached": 100 * reached[cue] / count, "gold": count} for cue, count in sorted(visible.items())}
