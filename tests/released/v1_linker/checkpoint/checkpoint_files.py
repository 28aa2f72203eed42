"""Checks that a checkpoint is whole before it is used, and that others can read it once it is saved."""

import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from transformers.utils import cached_file

CURE = "copy or download the checkpoint again"
LFS_POINTER = b"version https://git-lfs"


def _damaged(path: Path, error: object) -> OSError:
    with path.open("rb") as file:
        is_pointer = file.read(len(LFS_POINTER)) == LFS_POINTER
    if is_pointer:
        return OSError(f"{path} is a Git LFS pointer, not the file itself; run `git lfs pull` in that folder")
    return OSError(f"{path} is cut short or damaged ({error}); {CURE}")


def check_files(checkpoint: str, names: Iterable[str], subfolder: str = "", **hub: Any) -> None:
    """For JSON files, in a folder or on the Hub."""
    for name in names:
        found = cached_file(checkpoint, name, subfolder=subfolder, _raise_exceptions_for_missing_entries=False, **hub)
        if found is None:
            raise FileNotFoundError(f"{checkpoint} has no {Path(subfolder, name).as_posix()}; {CURE}")
        with Path(found).open("rb") as file:
            # A tokenizer's file is megabytes long, and one that is cut short does not end as JSON does.
            file.seek(max(Path(found).stat().st_size - 16, 0))
            if not file.read().rstrip().endswith(b"}"):
                raise _damaged(Path(found), "it does not end as JSON does")


def check_weights(folder: Path) -> None:
    for path in folder.glob("model*.safetensors"):
        try:
            with safe_open(path, "pt"):
                pass
        except SafetensorError as error:
            raise _damaged(path, error) from error


def share_weights(folder: Path) -> None:
    """safetensors writes for its owner alone. The weights get the mode of the config, which follows the umask."""
    mode = stat.S_IMODE(next(folder.glob("*config.json")).stat().st_mode)
    for path in folder.glob("*.safetensors"):
        path.chmod(mode)
