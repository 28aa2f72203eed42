"""The `mner` command, under its name in the package."""

from mner_command import COMMANDS, main

__all__ = ["COMMANDS", "main"]
