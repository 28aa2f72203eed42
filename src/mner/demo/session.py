"""What the demo does with a filled-in form, apart from Gradio."""

import re
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..hub.builtin.assemble import NAMES
from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..processing.media.images import ImageError, Picture, load_image
from .uploads_only import is_upload

MAX_DEMO_CHARACTERS, MAX_DEMO_IMAGES = 20_000, 4


class Models:
    """The model that the demo was started with, and the built-in one that was last chosen beside it."""

    def __init__(self, ner: MnerPipeline, name: str, options: Mapping[str, Any]) -> None:
        self.names = list(dict.fromkeys([name, *NAMES]))
        self.loaded, self.lock = {name: ner}, threading.Lock()
        self.options = {key: value for key, value in options.items() if key not in ("entity_types", "labels")}

    def __getitem__(self, name: str) -> MnerPipeline:
        if name not in self.names:
            raise ValueError(f"Choose a model: {', '.join(self.names)}.")
        with self.lock:
            if name not in self.loaded:
                self.loaded = {self.names[0]: self.loaded[self.names[0]]}
                self.loaded[name] = load_pipeline(name, **self.options)
            return self.loaded[name]


def parse_labels(typed: str) -> list[str] | dict[str, str] | None:
    """Names parted by commas, or one a line as `name: description`."""
    described: dict[str, str] = {}
    for line in typed.splitlines():
        names, _, description = line.partition(":")
        listed = [name.strip() for name in re.split("[,，]", names) if name.strip()]
        described |= {name: name for name in listed} | {name: description.strip() or name for name in listed[-1:]}
    return (list(described) or None) if list(described) == list(described.values()) else described


def check_text(text: str, labels: str) -> None:
    if not text.strip():
        raise ValueError("Type a post first, or pick an example.")
    if len(text) + len(labels) > MAX_DEMO_CHARACTERS:
        raise ValueError(f"The demo reads up to {MAX_DEMO_CHARACTERS:,} characters, labels included.")


def open_uploads(paths: Sequence[str]) -> list[Picture]:
    """Errors name the file as the visitor knows it."""
    if len(paths) > MAX_DEMO_IMAGES:
        raise ValueError(f"The demo takes up to {MAX_DEMO_IMAGES} images a post.")
    pictures = []
    for path in map(Path, paths):
        if not is_upload(path):
            raise ValueError("The demo opens no path; upload the image.")
        if not path.is_file():
            raise ValueError(f"{path.name} is no longer on the server. Remove it and upload it again.")
        try:
            pictures.append(load_image(path))
        except ImageError as error:
            raise ValueError(f"{path.name} cannot be read: {str(error).rpartition(': ')[2]}.") from None
    return pictures
