"""Flags that several commands share."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..hub.builtin.assemble import DEFAULT
from ..inference.installed_pipeline import BACKENDS
from ..processing.labels import as_labels

OPTIONS = (
    "backend",
    "device",
    "dtype",
    "compile",
    "batch_size",
    "threshold",
    "box_threshold",
    "nested",
    "handles",
    "entity_types",
    "retweets",
    "labels",
    "picture_names",
    "offsets",
)


def boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() == "true"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def label_list(text: str) -> Any:
    """Names with commas between them, or JSON, which can also give descriptions."""
    try:
        labels = (
            json.loads(text) if text.lstrip().startswith(("[", "{")) else [name.strip() for name in text.split(",")]
        )
        as_labels(labels)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from error
    return labels


def ending_in(*suffixes: str) -> Callable[[str], Path]:
    """For files that are written: a slip cannot then overwrite an input of another kind."""

    def path(text: str) -> Path:
        if not text.lower().endswith(suffixes):
            raise ArgumentTypeError(f"{text} must end in {' or '.join(suffixes)}")
        return Path(text)

    return path


def result_file(text: str) -> Path:
    """A .json file to write, which replaces an earlier result but nothing else, such as a corpus's file."""
    path = ending_in(".json")(text)
    if path.is_file() and not re.match(rb'\{\s*"command": "mner|$', path.read_bytes()):
        raise ArgumentTypeError(f"{text} exists, and is no result of mner; name another file")
    return path


def add_model_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=DEFAULT,
        help="auto (by language; the default), base, small, large, multilingual, open, a folder or a Hub id",
    )


def add_pipeline_flags(parser: ArgumentParser) -> None:
    add_model_flag(parser)
    parser.add_argument("--backend", choices=BACKENDS, default="torch")
    parser.add_argument("--device", help="cpu, cuda, cuda:1...; a GPU if there is one")
    parser.add_argument(
        "--dtype",
        choices=("float32", "bfloat16", "float16"),
        help="for all of the model; by default the text is read in float32, and pictures in the fastest arithmetic",
    )
    parser.add_argument("--compile", action="store_true", help="run the encoders through torch.compile")
    parser.add_argument("--batch_size", type=positive, help="most posts in a batch")
    parser.add_argument("--threshold", type=float, help="lowest score of an entity")
    parser.add_argument("--box_threshold", type=float, help="lowest score of a box")
    parser.add_argument("--nested", type=boolean, nargs="?", const=True, help="may entities overlap: true or false")
    parser.add_argument("--handles", type=boolean, nargs="?", const=True, help="may an @handle be one: true or false")
    parser.add_argument("--entity_types", nargs="+", metavar="TYPE", help="return only these types")
    parser.add_argument("--retweets", type=boolean, help="may the author in `RT @name` be an entity: true or false")
    parser.add_argument("--labels", type=label_list, help='any types: drug,dose or {"club": "a football team"}')
    parser.add_argument(
        "--picture_names",
        type=boolean,
        nargs="?",
        const=True,
        help="also find the names that only a picture holds: true or false; by default, in posts with no text",
    )
    parser.add_argument("--offsets", choices=("code-points", "utf-16"), help="utf-16 counts as JavaScript does")


def add_catalogue_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--watch", "--catalogue", type=Path, help="your catalogue: a name a line, or a table with a column `name`"
    )


def pipeline_options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in OPTIONS if getattr(args, name) is not None}


def add_data_flags(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--data_dir", type=Path, required=required, help="the corpus's folder, or the one that holds it"
    )
    parser.add_argument("--images_dir", type=Path, help="where its images are, if not in the usual place")
