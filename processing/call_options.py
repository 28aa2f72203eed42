"""The options of a call, checked."""

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from ..modeling.base_classes import check_choice
from ..modeling.configuration_mner import MnerConfig
from .catalogues import Catalogue, as_catalogue
from .labels import Label, as_labels

POSTS_PER_CHUNK = 512
POSTS_PER_FUSED_CHUNK = 32  # each holds its image's features until its entities are linked
BATCHES_PER_CHUNK = 16
STORED = ("threshold", "box_threshold", "nested", "handles", "retweets")  # a checkpoint holds their defaults
FIXED_TYPES = "this model finds only {types}, and cannot take labels; use mner.builtin('open'), or entity_types="


@dataclass(frozen=True)
class CallOptions:
    threshold: float
    box_threshold: float
    nested: bool
    handles: bool
    entity_types: list[str] | None
    batch_size: int | None = None
    retweets: bool = True
    labels: tuple[Label, ...] | None = None
    picture_names: bool | None = None  # None: only for a post with no text
    catalogue: Catalogue | None = None
    offsets: str = "code-points"
    on_image_error: str = "raise"
    given: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # the options that the caller set

    @classmethod
    def names(cls) -> list[str]:
        return [item.name for item in fields(cls) if item.name != "given"]

    @classmethod
    def resolve(cls, config: MnerConfig, given: dict[str, Any]) -> "CallOptions":
        """The checkpoint's defaults, under whatever was given and is not None."""
        if unknown := [name for name in given if name not in cls.names()]:
            raise TypeError(f"unknown option {unknown[0]!r}; accepted: {', '.join(cls.names())}")
        given = {name: value for name, value in given.items() if value is not None}
        values: dict[str, Any] = {name: getattr(config, name) for name in STORED}
        values |= {"entity_types": None if "labels" in given else config.returned_types} | given
        for name in ("threshold", "box_threshold"):
            if not isinstance(values[name], Real) or not 0 <= values[name] <= 1:
                raise ValueError(f"{name} must be a number from 0 to 1, got {values[name]!r}")
            values[name] = float(values[name])
        for name in ("nested", "handles", "retweets", "picture_names"):
            if not isinstance(values.get(name, True), bool):
                raise ValueError(f"{name} must be True or False, got {values[name]!r}")
        if not isinstance(size := values.get("batch_size", 1), int) or size < 1:
            raise ValueError(f"batch_size must be a whole number of at least 1, got {size!r}")
        check_choice("offsets", values.get("offsets", cls.offsets), ("code-points", "utf-16"))
        check_choice("on_image_error", values.get("on_image_error", cls.on_image_error), ("raise", "skip"))
        types = config.entity_types
        if "labels" in values:
            values["labels"] = as_labels(values["labels"])
            types = [label.name for label in values["labels"]]
        if "catalogue" in values:
            values["catalogue"] = as_catalogue(values["catalogue"])
            types = [*types, *(name for name in values["catalogue"].types if name not in types)]
        if (names := values["entity_types"]) is not None:
            values["entity_types"] = [names] if isinstance(names, str) else list(names)
            for name in values["entity_types"]:
                check_choice("an entity type", name, types)
        return cls(**values, given=frozenset(given))

    def names_pictures_of(self, text: str) -> bool:
        return not text.strip() if self.picture_names is None else self.picture_names

    def chunk_size(self, fusion: bool) -> int:
        """How many posts are read ahead and sorted by length. A batch size of 1 reads none ahead."""
        if self.batch_size == 1:
            return 1
        if fusion:
            return self.batch_size or POSTS_PER_FUSED_CHUNK
        return BATCHES_PER_CHUNK * self.batch_size if self.batch_size else POSTS_PER_CHUNK

    def as_config(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in STORED} | {"returned_types": self.entity_types}


def check_takes_labels(config: MnerConfig) -> None:
    if config.reader != "open":
        raise ValueError(FIXED_TYPES.format(types=", ".join(config.entity_types)))
