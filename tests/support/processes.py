"""Runs Python in a process of its own."""

import os
import subprocess
import sys

# Makes a process behave as one where only torch, transformers, Pillow and their like are installed.
WITHOUT_MNER = """
import sys
for absent in ("mner", "datasets", "evaluate", "peft", "timm", "matplotlib", "onnxruntime", "rapidocr"):
    sys.modules[absent] = None
"""
MNER = ("-c", "from mner_command import console; console()")


def python(*arguments, cwd=None, status=0, **environment):
    command = [sys.executable, *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, env=variables, cwd=cwd, capture_output=True, text=True, timeout=400)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done
