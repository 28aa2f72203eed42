"""The images that a row's cells name, however people and programs write them."""

import ast
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.request import url2pathname

from ...processing.media.images import is_data_uri, is_url
from ...processing.posts import is_empty_cell
from .cells import ABSENT

BEFORE_A_URL = re.compile(r"[\s;,|]+(?=https?://)", re.IGNORECASE)
BETWEEN_FILES = re.compile(r"(?<=\.\w{3})[;,|\n]|(?<=\.\w{4})[;,|\n]")
QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  (`Path.is_file` raises for a name that is too long)


def _listed(text: str) -> Any:
    """A list as JSON, or as Python or NumPy prints it. NumPy puts no commas."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if not QUOTED.sub("", text[1:-1]).strip():
            return list(map(ast.literal_eval, QUOTED.findall(text)))
        return ast.literal_eval(text)
    return None


@lru_cache(maxsize=64)
def _by_lower_case(folder: Path, version: int) -> dict[str, list[Path]]:
    names: dict[str, list[Path]] = {}
    for path in folder.iterdir():
        names.setdefault(path.name.casefold(), []).append(path)
    return names


def _file(text: str, folder: Path) -> Path:
    """Reads the name as Windows would, where quotes, the kind of slash and the case make no difference."""
    text = text.strip('"')
    if text[:5].lower() == "file:":
        host, _, rest = text[5:].removeprefix("//").partition("/")
        text = url2pathname(f"/{rest}" if host in ("", "localhost") else f"//{host}/{rest}")
    path = folder / text.replace("\\", "/")
    with suppress(OSError, ValueError):
        if not _is_file(path):
            [path] = _by_lower_case(path.parent, path.parent.stat().st_mtime_ns).get(path.name.casefold(), [])
    return path


def _named(text: str, folder: Path) -> list[Any]:
    if is_data_uri(text):
        return [text]
    if is_url(text):
        return BEFORE_A_URL.split(text)
    if _is_file(folder / text):
        return [folder / text]
    if text.startswith("[") and text.endswith("]") and isinstance(items := _listed(text), list):
        return images_in(items, folder)
    if len(parts := BETWEEN_FILES.split(text)) > 1:
        return images_in(parts, folder)
    return [_file(text, folder)]


def images_in(value: Any, folder: Path) -> list[Any]:
    """The images of a cell, or of a list of cells. Paths are relative to `folder`, and an empty cell is no image."""
    if isinstance(value, Mapping) and value.keys() & {"bytes", "path"}:
        value = value.get("bytes") or value.get("path")
    if isinstance(value, list):
        return [image for item in value for image in images_in(item, folder)]
    if value is ABSENT or is_empty_cell(value):
        return []
    return _named(value.strip(), folder) if isinstance(value, str) else [value]


def why_missing(path: Path, folder: Path) -> str | None:
    """The cause, where "no such file" would hide it."""
    written = str(path.relative_to(folder) if path.is_relative_to(folder) else path)[:300]
    if _is_file(path):
        return None
    if os.name != "nt" and PureWindowsPath(written.lstrip("/")).drive:
        return f"the image {written!r} is on a Windows drive; write its path from the images' folder (--images_dir)"
    if not path.suffix:
        return f"{written!r} names no image file; leave the cell empty if the post has no image"
    return None
