"""An encoded file that can be read many times, by many threads, without being held in memory."""

import io
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

_callers_file = threading.Lock()


class _Cursor(io.RawIOBase):
    """A place of one's own in a caller's open file. Closing it leaves that file open."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.place = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _callers_file:
            self.file.seek(self.place)
            self.file.seek(offset, whence)
            self.place = self.file.tell()
        return self.place

    def readinto(self, buffer: Any) -> int:
        with _callers_file:
            self.file.seek(self.place)
            data = self.file.read(len(buffer))
        buffer[: len(data)] = data
        self.place += len(data)
        return len(data)


@dataclass(frozen=True)
class EncodedFile:
    content: Path | bytes | BinaryIO
    name: str  # for messages

    def open(self) -> BinaryIO:
        if isinstance(self.content, Path):
            return self.content.open("rb")
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else io.BufferedReader(_Cursor(self.content))

    def read(self, count: int) -> bytes:
        with self.open() as file:
            return file.read(count)

    @property
    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)
