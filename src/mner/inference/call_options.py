"""The options of a pipeline call, checked."""

from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import MnerConfig

POSTS_PER_CHUNK = 512
POSTS_PER_FUSED_CHUNK = 32  # each holds its image's features until its entities are linked
BATCHES_PER_CHUNK = 16


@dataclass(frozen=True)
class CallOptions:
    threshold: float
    box_threshold: float
    nested: bool
    handles: bool
    entity_types: list[str] | None
    batch_size: int | None = None

    @classmethod
    def resolve(cls, config: MnerConfig, given: dict[str, Any]) -> "CallOptions":
        """The checkpoint's defaults, under whatever was given and is not None."""
        accepted = [item.name for item in fields(cls)]
        if unknown := [name for name in given if name not in accepted]:
            raise TypeError(f"unknown option {unknown[0]!r}; accepted: {', '.join(accepted)}")
        values: dict[str, Any] = {name: getattr(config, name) for name in accepted[:4]}
        values["entity_types"] = config.returned_types
        values |= {name: value for name, value in given.items() if value is not None}
        for name in ("threshold", "box_threshold"):
            if not isinstance(values[name], Real) or not 0 <= values[name] <= 1:
                raise ValueError(f"{name} must be a number from 0 to 1, got {values[name]!r}")
            values[name] = float(values[name])
        for name in ("nested", "handles"):
            if not isinstance(values[name], bool):
                raise ValueError(f"{name} must be True or False, got {values[name]!r}")
        if not isinstance(size := values.get("batch_size", 1), int) or size < 1:
            raise ValueError(f"batch_size must be a whole number of at least 1, got {size!r}")
        if (names := values["entity_types"]) is not None:
            values["entity_types"] = [names] if isinstance(names, str) else list(names)
            for name in values["entity_types"]:
                check_choice("an entity type", name, config.entity_types)
        return cls(**values)

    def chunk_size(self, fusion: bool) -> int:
        """How many posts are read ahead and sorted by length. A batch size of 1 reads none ahead."""
        if self.batch_size == 1:
            return 1
        if fusion:
            return self.batch_size or POSTS_PER_FUSED_CHUNK
        return BATCHES_PER_CHUNK * self.batch_size if self.batch_size else POSTS_PER_CHUNK

    def as_config(self) -> dict[str, Any]:
        names = ("threshold", "box_threshold", "nested", "handles")
        return {name: getattr(self, name) for name in names} | {"returned_types": self.entity_types}
