"""Reads a catalogue's examples before the work that needs them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..processing.catalogues import Catalogue
from ..processing.media.downloads import PublicUrl
from ..processing.media.images import ImageError, load_image, read_bytes, reading
from .name_lists import read_catalogue


def _checked(example: Any) -> Any:
    if isinstance(example, PublicUrl):
        with reading(example):
            example = {"path": str(example), "bytes": read_bytes(example)}
    load_image(example, min_side=1)
    return example


def checked_catalogue(path: Path) -> Catalogue:
    """Every example can be read. One from a URL is fetched once and held, so the digest covers its content too."""
    entries = []
    for entry in read_catalogue(path):
        try:
            entries.append(replace(entry, examples=tuple(map(_checked, entry.examples))))
        except ImageError as error:
            raise ValueError(f"{path}, the examples of {entry.name!r}: {error}") from None
    return Catalogue(entries)
