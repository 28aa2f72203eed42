"""Copies the inference code into a checkpoint, flat, as the Hub's loader needs it."""

import re
from pathlib import Path

ENTRY_MODULE = "mner_entry"
RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]+) import ", re.MULTILINE)


def remote_sources() -> dict[str, str]:
    """The entry module and all that it imports, by file name, with the imports made flat."""
    here = Path(__file__).resolve().parent
    flat_entry = here / f"{ENTRY_MODULE}.py"  # exists when this module is itself a checkpoint's copy
    pending = [flat_entry if flat_entry.exists() else here.parent / "hub" / flat_entry.name]
    sources: dict[str, str] = {}
    while pending:
        path = pending.pop()
        if path.name in sources:
            continue
        source = path.read_text(encoding="utf-8")
        for dots, module in RELATIVE_IMPORT.findall(source):
            pending.append(path.parents[len(dots) - 1].joinpath(*module.split(".")).with_suffix(".py"))
        sources[path.name] = RELATIVE_IMPORT.sub(lambda found: f"from .{found[2].split('.')[-1]} import ", source)
    return sources


def export_remote_code(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in remote_sources().items():
        (folder / name).write_text(source, encoding="utf-8")
