"""The results of a job so far, one line a row, from which a killed job goes on."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from .row_tagging import Result

PREFIX = b"mner job "


class Journal:
    def __init__(self, path: Path, job_id: str) -> None:
        self.path, self.done = path, 0
        header = PREFIX + f"{job_id}\n".encode()
        if not path.exists() or self._holds_no_result():
            path.write_bytes(header)
        if self._first_line() != header:
            raise FileExistsError(f"{path} holds a job with another input, model or options; delete it to start afresh")
        with path.open("r+b") as file:
            size = len(file.readline())
            for line in file:
                if line.endswith(b"\n"):  # the last may have been cut by the kill
                    self.done, size = self.done + 1, size + len(line)
            file.truncate(size)

    def _holds_no_result(self) -> bool:
        """A job that stopped before its first chunk leaves nothing to keep, whatever its input was."""
        with self.path.open("rb") as file:
            return PREFIX.startswith(file.readline()[: len(PREFIX)]) and not file.read(1)

    def _first_line(self) -> bytes:
        with self.path.open("rb") as file:
            return file.readline()

    def append(self, results: list[Result]) -> None:
        with self.path.open("a", encoding="ascii") as file:
            file.writelines(json.dumps(result) + "\n" for result in results)
            file.flush()
            os.fsync(file.fileno())
        self.done += len(results)

    def results(self) -> Iterator[Result]:
        with self.path.open(encoding="ascii") as file:
            next(file)
            yield from map(json.loads, file)
