"""One system in a process of its own: a line of JSON with posts in, and a line with their entities and time out.

It runs as a script and imports mner by name, so that it can drive another installed version.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any

Posts = list[dict[str, Any]]


def peer_system(tagger_name: str, detector_name: str) -> Callable[[Posts], list[Any]]:
    """What a user would build from transformers alone: a tagger, and a detector that is asked for each name."""
    from transformers import pipeline

    tagger = pipeline("token-classification", tagger_name, aggregation_strategy="simple", device="cpu")
    detector = pipeline("zero-shot-object-detection", detector_name, device="cpu")
    longest = detector.model.config.text_config.max_position_embeddings

    def tag(post: dict[str, Any]) -> list[Any]:
        entities = tagger(post["text"])
        names = [post["text"][entity["start"] : entity["end"]] for entity in entities]
        asked = [name for name in dict.fromkeys(names) if len(detector.tokenizer(name)["input_ids"]) <= longest]
        found = detector(post["image"], candidate_labels=asked, threshold=0.0) if asked else []
        best = {one["label"]: {"box": one["box"], "box_score": one["score"]} for one in reversed(found)}
        return [entity | best.get(name, {"box": None}) for entity, name in zip(entities, names, strict=True)]

    return lambda posts: list(map(tag, posts))


def _system(settings: dict[str, Any]) -> tuple[Callable[[Posts], list[Any]], Any]:
    if "peer" in settings:
        return peer_system(*settings["peer"]), None
    from mner.inference.installed_pipeline import load_pipeline

    ner = load_pipeline(device="cpu", **settings["options"])
    if not settings.get("clocked"):
        return ner, None
    from mner.benchmarks.stages import StageClock

    clock = StageClock(ner)
    return clock.ner, clock


def main() -> None:
    settings, replies, sys.stdout = json.loads(sys.argv[1]), sys.stdout, sys.stderr
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: settings["threads"]])
    (system, clock), seconds, count = _system(settings), 0.0, 0
    for number, line in enumerate(sys.stdin):
        posts, started, used = json.loads(line), time.perf_counter(), time.process_time()
        reply: dict[str, Any] = {"entities": system(posts)}
        reply |= {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - used}
        if clock and number == 0:  # the first call only warms it up
            clock.reset()
        elif clock:
            seconds, count = seconds + reply["seconds"], count + len(posts)
            reply["stages"] = clock.shares(seconds, count)
        print(json.dumps(reply, default=float), file=replies, flush=True)


if __name__ == "__main__":
    main()
