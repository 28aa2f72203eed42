"""The layout cue: a box's size and place, and what the picture shows there and elsewhere, whoever is named."""

from functools import lru_cache
from math import hypot, log

from ...modeling.linker.region_tuner import KINDS
from ...perception.scene import VIEWS, Scene
from ...processing.entities import Box
from ..candidates import Cue, Evidence

FEATURES = (
    *(f"{measure}_{view}" for view in VIEWS for measure in ("best", "here", "behind_best")),
    *(f"{measure}_named_{kind}" for kind in KINDS for measure in ("best", "here", "votes", "vote_share")),
    *("votes_logo", "vote_share_logo"),
    *("people", "people_shown", "one_shown", "largest_face", "size", "log_area", "log_aspect", "off_centre"),
)


def _votes(name: str, votes: float, share: float) -> Evidence:
    return {f"votes_{name}": log(votes + 0.003), f"vote_share_{name}": 3 * share}


@lru_cache(maxsize=16)  # a long watch list asks of the same few boxes again and again
def _measure(scene: Scene, box: Box) -> Evidence:
    evidence = {
        "people": log(1 + len(scene.people)),
        "people_shown": log(1 + scene.people_shown),
        "one_shown": scene.people_shown == 1,
        "largest_face": max((face.area for face in scene.faces), default=0) ** 0.5,
        "size": box.area**0.5,
        "log_area": log(max(box.area, 1e-5)),
        "log_aspect": log(max(box.width, 1e-3) / max(box.height, 1e-3)),
        "off_centre": hypot(box.xmin + box.xmax - 1, box.ymin + box.ymax - 1),
    }
    for view, here in scene.views.at(box).items():
        best = scene.views.highest[view]
        evidence |= {f"best_{view}": best, f"here_{view}": here, f"behind_best_{view}": max(here - best, -4)}
    for kind, ranking in scene.named.items():
        evidence |= {f"best_named_{kind}": ranking.highest[kind], f"here_named_{kind}": ranking.at(box)[kind]}
        evidence |= _votes(f"named_{kind}", *ranking.votes(kind, box))
    return evidence | _votes("logo", *scene.views.votes("logo", box))


LAYOUT = Cue(FEATURES, describe=lambda case, candidate: _measure(case.shown.scene, candidate.box))
