"""The task's default model, which is built when a pipeline is, and not when someone reads the table of tasks."""

import logging
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from transformers.pipelines import get_default_model_and_revision


class DefaultModel(dict[str, Any]):
    """transformers has no hook for this: `pipeline` reads the entry, as anyone else might, and loads what it names."""

    def __init__(self, build: Callable[[], str]) -> None:
        super().__init__(model=("mner.builtin('base')", None))
        self.build = build

    def __getitem__(self, key: str) -> tuple[str, None]:
        entry = super().__getitem__(key)
        if not any(code is get_default_model_and_revision.__code__ for code in _callers()):
            return entry
        folder = self.build()
        _drop_next_warning_about(folder)
        return folder, None


def _callers() -> Iterator[object]:
    return (frame.f_code for frame, _ in traceback.walk_stack(None))


def _drop_next_warning_about(folder: str) -> None:
    """It advises naming a revision, and a built-in model has none but the package's version."""
    logger = logging.getLogger("transformers.pipelines")

    def keeps(record: logging.LogRecord) -> bool:
        if is_ours := folder in record.getMessage():
            logger.removeFilter(keeps)
        return not is_ours

    logger.addFilter(keeps)
