"""The results of a job so far, from which a killed job goes on.

The first line says what the job was made from. Each other line is a row's result, and a later one for a row replaces
the earlier.
"""

import json
import os
from array import array
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..hub.storage import digest
from .row_tagging import Result

PREFIX = b"mner job "


class Entry(NamedTuple):
    row: int
    images: str | None  # their version when the row was tagged
    result: Result


class Journal:
    def __init__(self, path: Path, made_from: Mapping[str, object]) -> None:
        self.path, self._starts = path, array("q")  # where each row's latest line is
        parts = {name: digest(part) for name, part in made_from.items()}
        if not path.exists() or self._holds_no_result():
            path.write_bytes(PREFIX + json.dumps(parts).encode() + b"\n")
        with path.open("r+b") as file:
            header = file.readline()
            if changed := [name for name, part in parts.items() if f'"{name}": "{part}"'.encode() not in header]:
                raise FileExistsError(
                    f"{path} holds an unfinished job that differs in its {' and '.join(changed)}; "
                    "run that job's command to finish it, or delete the file to start afresh"
                )
            size = len(header)
            for line in file:
                try:
                    self._note(Entry(*json.loads(line[: line.index(b"\n")])).row, size)
                except (ValueError, TypeError, IndexError):  # a kill or a full disk cut it
                    break
                size += len(line)
            file.truncate(size)

    @property
    def done(self) -> int:
        return len(self._starts)

    def _holds_no_result(self) -> bool:
        """A job that stopped before its first chunk leaves nothing to keep, whatever its input was."""
        with self.path.open("rb") as file:
            return PREFIX.startswith(file.readline()[: len(PREFIX)]) and not file.read(1)

    def _note(self, row: int, start: int) -> None:
        if row == self.done:
            self._starts.append(start)
        self._starts[row] = start

    def append(self, entries: Iterable[Entry]) -> None:
        with self.path.open("ab") as file:
            for entry in entries:
                self._note(entry.row, file.tell())
                file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def entries(self) -> Iterator[Entry]:
        """Those that it holds now, in the order of the rows."""

        def read(count: int) -> Iterator[Entry]:
            with self.path.open("rb") as file:
                for row in range(count):
                    file.seek(self._starts[row])
                    yield Entry(*json.loads(file.readline()))

        return read(self.done)
