"""Records a measurement with what is needed to repeat it."""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch
import transformers


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "cpu": named[1] if named else platform.processor(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "torch": str(torch.__version__),
        "transformers": transformers.__version__,
    }


def _commit() -> str | None:
    """The commit of the checkout that is running, marked if its source has changed since."""
    folder = Path(__file__).resolve().parents[3]
    if not (folder / ".git").exists():
        return None
    git = ["git", "-C", str(folder)]
    commit = subprocess.run([*git, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout.strip()
    changed = subprocess.run([*git, "diff", "--quiet", "HEAD", "--", "*.py", "*.safetensors", ":!tests"]).returncode
    return commit + ("-modified" if changed else "")


def _command() -> str:
    """The running command, without secrets, and with only the last part of each absolute path."""
    secrets, words = ("--hub_token", "--hub-token", "--api_key"), ["mner"]
    for before, word in zip(sys.argv, sys.argv[1:], strict=False):
        flag, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        value = Path(value).name if Path(value).is_absolute() else value
        words.append(flag + equals + ("SECRET" if before in secrets or (equals and flag in secrets) else value))
    return shlex.join(words)


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def write_result(path: Path, result: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    result = {"command": _command(), "commit": _commit()} | result
    text = json.dumps(rounded(result | {"hardware": hardware()}), indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")
