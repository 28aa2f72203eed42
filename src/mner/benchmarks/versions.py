"""Runs this version of mner or an earlier one, which is installed from git into the cache, in other processes."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from ..hub.storage import atomic, cache_folder
from .timing import interleave

TEXT = "Grace Hopper joined the US Navy in 1943"
COMMAND = "import sys, mner_command as own; sys.exit(getattr(own, 'console', own.main)())"  # each version's entry point


def _output(*command: Any, **settings: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **settings)
    if done.returncode:
        raise OSError(f"{Path(command[0]).name} failed: {done.stderr.strip()[-500:]}")
    return done.stdout.strip()


def installed(commit: str) -> Path:
    """A commit of the repository that holds the working folder. It shares this environment's libraries."""
    root = Path(_output("git", "rev-parse", "--show-toplevel"))
    exact = _output("git", "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
    if not (folder := cache_folder("versions") / exact).exists():
        with atomic(folder) as draft:
            source = f"git+{root.as_uri()}@{exact}"
            _output(sys.executable, "-m", "pip", "install", "--no-deps", "--target", draft, source)
    return folder


def environment(commit: str | None, threads: int) -> dict[str, str]:
    """With no commit, a process runs this version."""
    chosen = {"PYTHONPATH": str(installed(commit))} if commit else {}
    return os.environ | chosen | dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))


def start_up(commit: str, model: str | None, threads: int, rounds: int) -> dict[str, Any]:
    """`mner predict` on one text, from start to exit."""
    command = (sys.executable, "-P", "-c", COMMAND, "predict", TEXT, *(("--model", model) if model else ()))
    jobs = {
        name: partial(_output, *command, env=environment(own, threads))
        for name, own in (("earlier", commit), ("now", None))
    }
    interleave(jobs, 1)  # fills the caches
    seconds = interleave(jobs, rounds)
    return {"against": commit, "seconds": seconds, "time_ratio": seconds["now"] / seconds["earlier"]}
