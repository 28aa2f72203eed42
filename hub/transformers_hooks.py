"""The two things that `transformers.pipeline` has no hook for."""

import logging
from collections.abc import Callable, Iterator
from typing import Any


class BuiltOnUse:
    """A task's default model and revision. `pipeline` unpacks the pair, and reading the table of tasks does not."""

    def __init__(self, build: Callable[[], str]) -> None:
        self.build = build

    def __iter__(self) -> Iterator[str | None]:
        folder, logger = self.build(), logging.getLogger("transformers.pipelines")

        def keeps(record: logging.LogRecord) -> bool:
            """Drops the advice to name a revision: a built-in model has none but the package's version."""
            if is_ours := folder in record.getMessage():
                logger.removeFilter(keeps)
            return not is_ours

        logger.addFilter(keeps)
        return iter((folder, None))


class InstalledTask(dict[str, Any]):
    """A config's `custom_pipelines`, once the package is installed.

    `pipeline` takes its task from the keys when it is given none, and runs the checkpoint's own code for any task
    that is `in` them. With the package the first is wanted and the second is not, and nothing else tells them apart.
    """

    def __contains__(self, task: object) -> bool:
        return False
