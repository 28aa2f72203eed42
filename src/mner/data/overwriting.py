"""Keeps a command from replacing a file that it did not write.

A file is the command's own if it still has the content that the command gave it at that path. Each file's hash is kept
in the user's cache, so an edited file is the user's, and a cleared cache costs an `--overwrite` but never a file.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..hub.storage import atomic, cache_folder, digest


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class OutputGuard:
    command: str
    overwrite: bool = False
    inputs: Sequence[Path | None] = ()  # never replaced

    def check(self, *outputs: Path | None) -> None:
        """Call this before the work, so that a refusal costs nothing."""
        for path in (path for path in outputs if path is not None and path.exists()):
            if path.is_dir():
                raise IsADirectoryError(f"{path} is a folder; name a file")
            if any(one is not None and one.exists() and path.samefile(one) for one in self.inputs):
                raise ValueError(f"{path} is the input; write to another file")
            if not self.overwrite and path.stat().st_size and content_hash(path) not in self._hashes(path):
                raise FileExistsError(
                    f"{path} exists, and is not as `mner {self.command}` wrote it; "
                    "name another file, or add --overwrite to replace it"
                )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """A draft with the same suffix, which takes the place of `path` if the block ends well."""
        with atomic(path) as draft:
            yield draft
            self.claim(path, draft)

    def claim(self, path: Path, draft: Path) -> None:
        """Call this just before `draft` replaces `path`. Both hashes are kept, since a kill may come in between."""
        self.check(path)  # the user may have saved a file there during the work
        present = [content_hash(path)] if path.exists() and not self.overwrite else []
        with suppress(OSError):  # a read-only cache must not cost the result
            self._note(path).write_text("\n".join([*present, content_hash(draft)]), encoding="ascii")

    def _note(self, path: Path) -> Path:
        return cache_folder("written") / digest(self.command, str(path.parent.resolve() / path.name))

    def _hashes(self, path: Path) -> list[str]:
        try:
            return self._note(path).read_text(encoding="ascii").split()
        except OSError:
            return []
