"""The files of a checkpoint that its owner may edit. Each ends in a hash of itself, so that an edit shows."""

import hashlib
from pathlib import Path

EDITABLE = {"README.md": "<!-- {} -->", "handler.py": "# {}", "requirements.txt": "# {}"}  # with their comments


def _stamped(name: str, text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return text + EDITABLE[name].format(f"Written by mner ({digest}). Once edited, it is not written again.") + "\n"


def is_edited(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    return bool(text) and text != _stamped(path.name, "".join(text.splitlines(keepends=True)[:-1]))


def write_unless_edited(path: Path, text: str) -> None:
    if not is_edited(path):
        path.write_text(_stamped(path.name, text), encoding="utf-8")
