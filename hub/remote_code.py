"""Copies the inference code into a checkpoint, flat, as the Hub's loader needs it."""

import re
from importlib.util import find_spec, resolve_name
from pathlib import Path

from .editable_files import write_unless_edited

ENTRY_MODULE = "mner_entry"
ENDPOINT_REQUIREMENTS = "transformers>=5.27,<6\ntorchvision\nrapidocr\nonnxruntime\npillow-heif\nav\n"
RELATIVE_IMPORT = re.compile(r"^from (\.+[\w.]+) import ", re.MULTILINE)


def _source_of(module: str) -> str:
    spec = find_spec(module)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"the source of {module} cannot be found, so it cannot be exported", name=module)
    return Path(spec.origin).read_text(encoding="utf-8")


def remote_sources(entry: str = f"{__package__}.{ENTRY_MODULE}") -> dict[str, str]:
    """The entry module and all that it imports, by file name, with the imports made flat."""
    pending, modules, sources = [entry], dict[str, str](), dict[str, str]()
    while pending:
        module = pending.pop()
        package, _, name = module.rpartition(".")
        if modules.setdefault(name, module) != module:
            raise ValueError(f"{module} and {modules[name]} would both be exported as {name}.py; rename one")
        if f"{name}.py" not in sources:
            source = _source_of(module)
            pending += [resolve_name(imported, package) for imported in RELATIVE_IMPORT.findall(source)]
            sources[f"{name}.py"] = RELATIVE_IMPORT.sub(lambda at: f"from .{at[1].split('.')[-1]} import ", source)
    return sources


def export_remote_code(folder: Path) -> None:
    sources = remote_sources()
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in sources.items():
        (folder / name).write_text(source, encoding="utf-8")
    # Only the installed package has it; the code in a checkpoint that is saved again does not.
    if (handler := Path(__file__).with_name("endpoint_handler.py")).exists():
        write_unless_edited(folder / "handler.py", handler.read_text(encoding="utf-8"))
        write_unless_edited(folder / "requirements.txt", ENDPOINT_REQUIREMENTS)
