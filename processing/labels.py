"""The labels that a caller gives an open model, checked."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

MAX_LABELS = 2000
MAX_LABEL_CHARACTERS = 500
_LINKS = re.compile(r"\b(url|uri|(hyper|web ?)?link|web ?site|web ?page|web address)(e?s)?$")
_FORMS = 'labels are a list of names, {name: description}, or {name: {"description": ..., "visual_prompt": ...}}'


class Label(NamedTuple):
    name: str  # as given: the entity's `entity_group`
    query: str  # what the reader is asked
    visual_prompt: str

    @property
    def asks_for_links(self) -> bool:
        return _LINKS.search(label_query(self.name)) is not None


def label_query(name: str, description: str | None = None) -> str:
    words = " ".join(name.replace("_", " ").split()).lower() or name
    return f"{words}: {description.strip()}" if description else words


def _label(name: object, details: object) -> Label:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"a label must be text that is not blank, got {name!r}")
    given = dict(details) if isinstance(details, Mapping) else {"description": details}
    texts: list[Any] = [given.pop(key, None) or "" for key in ("description", "visual_prompt")]
    if given or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"the label {name!r} has {details!r}; {_FORMS}")
    if (longest := max(map(len, (name, *texts)))) > MAX_LABEL_CHARACTERS:
        raise ValueError(f"the label {name[:40]!r} has {longest:,} characters, and the limit is {MAX_LABEL_CHARACTERS}")
    plain, description, prompt = (text.encode(errors="replace").decode() for text in (name, *texts))
    return Label(name, label_query(plain, description), prompt or label_query(plain))


def as_labels(given: object) -> tuple[Label, ...]:
    """Without duplicates, and sorted, so that not even a tie depends on the caller's order."""
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, Iterable):
        raise ValueError(f"got {given!r}; {_FORMS}")
    pairs = list(given.items()) if isinstance(given, Mapping) else [(name, None) for name in given]
    labels = {name if isinstance(name, Label) else _label(name, details) for name, details in pairs}
    if not 1 <= len(labels) <= MAX_LABELS:
        raise ValueError(f"give 1 to {MAX_LABELS:,} labels, not {len(labels):,}")
    return tuple(sorted(labels))
