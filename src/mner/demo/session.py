"""What the demo does with a filled-in form, apart from Gradio."""

import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..drawing.render import Page, render
from ..hub.builtin.assemble import NAMES
from ..inference.installed_pipeline import MnerPipeline, load_pipeline
from ..processing.media.images import ImageError, describe
from .uploads_only import is_upload

MAX_DEMO_CHARACTERS, MAX_DEMO_IMAGES = 20_000, 4
TOO_MANY = f"The demo takes up to {MAX_DEMO_IMAGES} pictures or videos a post."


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


class Request(NamedTuple):
    """A filled-in form. A threshold that is None is the model's own."""

    text: str
    paths: list[str]
    labels: str
    model: str
    threshold: float | None
    box_threshold: float | None
    picture_names: bool
    watch_list: str

    def check(self) -> None:
        if not self.text.strip() and not self.paths:
            raise ValueError("Type a post, add a picture, or pick an example.")
        if len(self.text) + len(self.labels) + len(self.watch_list) > MAX_DEMO_CHARACTERS:
            raise ValueError(
                f"The demo reads up to {MAX_DEMO_CHARACTERS:,} characters, labels and watch list included."
            )
        if len(self.paths) > MAX_DEMO_IMAGES:
            raise ValueError(TOO_MANY)
        for path in map(Path, self.paths):
            if not is_upload(path):
                raise ValueError("The demo opens no path; upload the image.")
            if not path.is_file():
                raise ValueError(f"{path.name} is no longer on the server. Remove it and upload it again.")

    def options_for(self, ner: MnerPipeline) -> dict[str, Any]:
        if labels := parse_labels(self.labels):
            try:
                ner.check_takes_labels()
            except ValueError:
                own = ", ".join(ner.model.config.entity_types)
                raise ValueError(f"This model finds only {own}. Empty Labels, or set Model to base or open.") from None
        watched = [name for name in map(str.strip, self.watch_list.splitlines()) if name]
        own_options = {name: getattr(self, name) for name in ("threshold", "box_threshold", "picture_names")}
        return own_options | {"labels": labels, "catalogue": watched or None}

    def hints(self) -> Iterator[str]:
        """What the form kept the model from finding."""
        if labels := parse_labels(self.labels):
            yield f"Only these were looked for: {', '.join(labels)}. Empty Labels to find people, places and the like."
        if not self.text.strip() and not self.picture_names:
            yield "The post has no text. Tick Names in the pictures to read the pictures."


def answer(request: Request, models: Models) -> tuple[list[dict[str, Any]], Page]:
    """Errors name a file as the visitor knows it."""
    request.check()
    ner, images = models[request.model], list(map(Path, request.paths))
    try:
        entities = ner(request.text, image=images, **request.options_for(ner))
        return entities, render(request.text, entities, images)
    except ImageError as error:
        for path in images:
            if reason := str(error).partition(f"{describe(path)}: ")[2]:
                raise ValueError(f"{path.name} cannot be read: {reason}.") from None
        raise
