"""A post with its photo: this version's settings against an earlier version, and against plain transformers."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..data.corpora.rows import Row
from ..evaluation.box_metrics import box_scores
from .versions import environment

DETECTOR = "google/owlvit-base-patch32"
POSTS_A_TURN, WARM_UP_POSTS = 16, 4
PEER_THRESHOLD, OTHER_THRESHOLDS = 0.1, (0.0, 0.005, 0.01, 0.02, 0.05, 0.2)  # the first is its pipeline's own
RATIOS = {
    "default_against_earlier": ("default", "earlier"),
    "fastest_against_earlier": ("fastest", "earlier"),
    "default_against_peer": ("default", "peer"),
    "one_thread_against_two": ("default", "two_threads"),
    "picture_names_against_none": ("picture_names", "default"),
}


def _settings(model: str, commit: str, tagger: str) -> dict[str, dict[str, Any]]:
    def own(threads: int = 1, **options: Any) -> dict[str, Any]:
        return {"threads": threads, "clocked": True, "options": {"model": model, "retweets": False} | options}

    return {
        "earlier": own() | {"commit": commit, "clocked": False},
        "float32": own(dtype="float32"),
        "default": own(),
        "fastest": own(backend="onnx-int8"),
        "two_threads": own(threads=2),
        "picture_names": own(picture_names=True),
        "peer": {"threads": 1, "peer": [tagger, DETECTOR]},
    }


class _Worker(subprocess.Popen[str]):
    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), json.dumps(settings)]
        variables = environment(settings.get("commit"), settings["threads"])
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)
        self.name = name

    def ask(self, rows: Sequence[Row]) -> dict[str, Any]:
        assert self.stdin is not None and self.stdout is not None
        posts = [{"text": row["text"], "image": row["image"]["path"]} for row in rows]
        print(json.dumps(posts), file=self.stdin, flush=True)
        if not (line := self.stdout.readline()):
            raise OSError(f"the system {self.name} stopped; its own error is above")
        return json.loads(line)


def _box_f1(rows: Sequence[Row], found: Sequence[Sequence[Row]], threshold: float = 0.0) -> float:
    def kept(entity: Row) -> bool:
        return entity["start"] is not None and entity["box"] is not None and entity["box_score"] >= threshold

    typed = [[one | {"type": one["entity_group"]} for one in entities if kept(one)] for entities in found]
    return box_scores(rows, typed)["f1"]


def summary(name: str, rows: Sequence[Row], replies: Sequence[dict[str, Any]]) -> dict[str, Any]:
    found = [entities for reply in replies for entities in reply["entities"]]
    times = {f"{key}_a_post": sum(reply[key] for reply in replies) / len(rows) for key in ("seconds", "cpu_seconds")}
    if name != "peer":
        return times | {"box_f1": _box_f1(rows, found)} | replies[-1].get("stages", {})
    tried = {threshold: _box_f1(rows, found, threshold) for threshold in (PEER_THRESHOLD, *OTHER_THRESHOLDS)}
    return times | {"box_f1": tried[PEER_THRESHOLD], "box_f1_at_best_threshold": max(tried.values())}


def post_speed(
    rows: Sequence[Row], spare: Sequence[Row], names: Sequence[str], model: str, commit: str, tagger: str
) -> dict[str, Any]:
    """The systems take turns on a few posts, and see each post once, so that no cache has met it.

    They warm up on the `spare` rows.
    """
    if any(row["image"]["bytes"] for row in rows):
        raise ValueError("the post suite opens images from files, and this corpus holds them in its tables")
    settings, replies = _settings(model, commit, tagger), {name: list[Any]() for name in names}
    with ExitStack() as stack:
        workers = [stack.enter_context(_Worker(name, settings[name])) for name in names]
        for worker in workers:
            worker.ask(spare[: 1 if worker.name == "peer" else WARM_UP_POSTS])
        for start in range(0, len(rows), POSTS_A_TURN):
            for worker in workers:
                replies[worker.name].append(worker.ask(rows[start : start + POSTS_A_TURN]))
    systems = {name: summary(name, rows, own) for name, own in replies.items()}
    ratios = {
        title: systems[one]["seconds_a_post"] / systems[other]["seconds_a_post"]
        for title, (one, other) in RATIOS.items()
        if {one, other} <= systems.keys()
    }
    return {"posts": len(rows), "model": model, "against": commit, "time_ratios": ratios, "systems": systems}
