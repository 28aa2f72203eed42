"""Keeps the vectors of long catalogues on disk, a row for each name or example, so that an edit costs only itself."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy
import torch
from torch import Tensor
from tqdm.auto import tqdm

from ...hub.storage import cache_folder, digest, weights_digest

FEW, ROWS_PER_STEP = 32, 64  # so few rows are encoded sooner than the model's weights are hashed


class VectorStore:
    """An `Encoders.store`. Its keys are hashed, so the file holds no name."""

    def __init__(self, model: Any, arithmetic: str) -> None:
        self.model, self.arithmetic = model, arithmetic

    @cached_property
    def path(self) -> str:
        name = digest(weights_digest(self.model.state_dict()), self.model.config.entity_types, self.arithmetic)
        return str(cache_folder("catalogues") / f"{name}.sqlite")

    def __call__(self, keys: Sequence[str], compute: Callable[[Sequence[int]], Tensor]) -> Tensor:
        if len(keys) <= FEW:
            return compute(range(len(keys)))
        hashed = list(map(digest, keys))
        with closing(sqlite3.connect(self.path, timeout=60)) as base:
            base.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            found = (base.execute("SELECT * FROM vectors WHERE key = ?", (key,)).fetchone() for key in hashed)
            known = dict(filter(None, found))
            new = [at for at, key in enumerate(hashed) if key not in known]
            steps = [new[start : start + ROWS_PER_STEP] for start in range(0, len(new), ROWS_PER_STEP)]
            for step in tqdm(steps, "Encoding the catalogue", unit_scale=ROWS_PER_STEP, leave=False, delay=2):
                rows = [(hashed[at], row.numpy().tobytes()) for at, row in zip(step, compute(step), strict=True)]
                with base:
                    base.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                known.update(rows)
        return torch.from_numpy(numpy.stack([numpy.frombuffer(known[key], numpy.float32) for key in hashed]))
