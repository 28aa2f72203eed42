"""The `mner` command. It lies outside the package, whose import takes seconds, so that `--help` answers at once."""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

COMMANDS = {
    "example": "tag a sample post and its photo",
    "predict": "tag a post, or a file of posts",
    "report": "count who and what a tagged file mentions",
    "serve": "answer HTTP requests",
    "demo": "serve a page to try a model in the browser",
    "train": "train a reader, a linker or a grounder from a recipe",
    "score": "score a model on a corpus",
    "corpus": "export a corpus to Parquet, or derive one",
    "push": "upload a model to the Hugging Face Hub",
    "export": "save a model with its ONNX graphs",
    "bench": "measure speed, memory and size",
}


def _import_package() -> None:
    """Most of a short run is this import, so it is spared what it does not need."""
    if "mner" in sys.modules:
        return
    gc.disable()  # it makes a million objects that last until exit
    # transformers would import SciPy, where it is installed, for losses that no command uses.
    hidden = sys.modules.setdefault("scipy", None) is None  # type: ignore[arg-type]
    try:
        importlib.import_module("mner")
    finally:
        if hidden:
            del sys.modules["scipy"]
        gc.freeze()
        gc.enable()


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 0 when all went well, 1 when some rows or checks failed, and 2 when the command could not run."""
    listing = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "mner", epilog=f"commands:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--version", action="version", version=f"mner {version('mner')}")
    parser.add_argument("command", choices=COMMANDS, metavar="command", help="`mner COMMAND --help` lists its flags")
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    name = parser.parse_args(arguments[:1]).command
    _import_package()
    command = importlib.import_module(f"mner.scripts.{name}")
    flags = argparse.ArgumentParser(f"mner {name}", description=command.__doc__, allow_abbrev=False)
    messages = importlib.import_module("mner.scripts.messages")
    try:
        with messages.plain_output():
            return command.run(flags, arguments[1:]) or 0
    except Exception as error:
        if (cause := messages.cause_of(error)) is None:
            raise
        print(f"mner {name}: error: {cause}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"mner {name}: interrupted", file=sys.stderr)
        return 130


def console() -> NoReturn:
    """The installed command. Once every library has cleaned up, it skips the slow unloading of their modules."""
    status: list[int] = []

    @atexit.register  # registered first, it runs last
    def leave() -> None:
        if status:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status[0])

    status.append(main())
    sys.exit(status[0])
