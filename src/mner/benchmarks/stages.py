"""Where a post's time goes: a pipeline whose passes add up their seconds and their inputs."""

import time
from collections import Counter
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any

import torch

from ..inference.installed_pipeline import MnerPipeline

STAGES = ("text", "grounder", "phrases", "ocr", "crops", "names")
COUNTED = ("grounder", "phrases", "crops", "names")


class StageClock:
    """`ner` is the given pipeline with clocked passes."""

    def __init__(self, source: MnerPipeline) -> None:
        self.encoders, self.device, self._adding = source.engine.encoders, source.device, Lock()
        self.reset()
        clocked: dict[str, Any] = {stage: partial(self._run, stage) for stage in STAGES}
        same: dict[str, Any] = {"backend": source.backend, "device": source.device, **source.defaults}
        self.ner = MnerPipeline(
            source.model, processor=source.processor, encoders=replace(self.encoders, **clocked), **same
        )

    def reset(self) -> None:
        self.seconds, self.inputs = dict.fromkeys(STAGES, 0.0), Counter[str]()

    def _run(self, stage: str, *inputs: Any) -> Any:
        started = time.perf_counter()
        result = getattr(self.encoders, stage)(*inputs)
        if self.device.type == "cuda" and stage != "ocr":
            torch.cuda.synchronize(self.device)
        with self._adding:
            self.seconds[stage] += time.perf_counter() - started
            self.inputs[stage] += len(inputs[0]) if stage in COUNTED else 0
        return result

    def shares(self, seconds: float, posts: int) -> dict[str, Any]:
        """Of calls that took `seconds`. Stages that overlap add up to more than 100."""
        percent = {stage: 100 * spent / seconds for stage, spent in self.seconds.items()}
        return {
            "arithmetic": self.encoders.arithmetic,
            "percent_by_stage": percent | {"rest": max(0.0, 100 - sum(percent.values()))},
            "inputs_a_post": {stage: self.inputs[stage] / posts for stage in COUNTED},
        }
