"""Trains from a recipe. Any setting can be overridden as --name value; docs/training.md lists them."""

import json
import sys
from argparse import ArgumentParser
from typing import Any

# Absolute imports, because `accelerate launch` runs this file by its path.
from mner.evaluation.hardware import write_result
from mner.scripts.flags import result_file
from mner.training.recipe import parse_flag
from mner.training.run import train
from mner_command import main

PRINTED = ("dev", "start_dev", "trained_dev", "best_step", "steps", "world_size", "train_seconds")


def parse_overrides(arguments: list[str]) -> dict[str, Any]:
    """`--name value`, `--name=value`, or `--name` alone for true."""
    overrides, pending = {}, arguments[::-1]
    while pending:
        flag, equals, value = pending.pop().partition("=")
        if not flag.startswith("--"):
            raise ValueError(f"expected a --setting, got {flag!r}; write a list as '[a, b]'")
        if not equals:
            value = pending.pop() if pending and not pending[-1].startswith("--") else "true"
        name = flag[2:].replace("-", "_")
        overrides[name] = parse_flag(name, value)
    return overrides


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.usage = "mner train RECIPE --data_dir FOLDER --output_dir FOLDER [--setting value ...]"
    parser.add_argument("recipe", help="a YAML file, or an installed recipe such as own-data or paper/genia")
    parser.add_argument("--report", type=result_file, help="also write the run's record to this .json file")
    if {"-h", "--help"}.intersection(arguments):
        parser.parse_args(["--help"])
    if not arguments or arguments[0].startswith("-"):
        parser.error("the recipe comes first")
    settings = parse_overrides(arguments[1:])
    report = settings.pop("report", None)
    if report is not None:
        report = parser.parse_args([arguments[0], f"--report={report}"]).report
    record = train(arguments[0], **settings)
    if report is not None:
        write_result(report, {key: value for key, value in record.items() if key != "curves"})
    print(json.dumps({key: record[key] for key in PRINTED if key in record}))


if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
