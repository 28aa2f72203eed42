"""Flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..inference.installed_pipeline import BACKENDS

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
)


def boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ArgumentTypeError(f"{text!r} is neither true nor false")
    return text.lower() == "true"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def ending_in(suffix: str) -> Callable[[str], Path]:
    """For files that are written: a slip cannot then overwrite an input of another kind."""

    def path(text: str) -> Path:
        if not text.lower().endswith(suffix):
            raise ArgumentTypeError(f"{text} must end in {suffix}")
        return Path(text)

    return path


def add_model_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--model", default="base", help="base (the default), small, a folder or a Hub id")


def add_pipeline_flags(parser: ArgumentParser) -> None:
    add_model_flag(parser)
    parser.add_argument("--backend", choices=BACKENDS, default="torch")
    parser.add_argument("--device", help="cpu, cuda, cuda:1...; a GPU if there is one")
    parser.add_argument("--dtype", choices=("float32", "bfloat16", "float16"))
    parser.add_argument("--compile", action="store_true", help="run the encoders through torch.compile")
    parser.add_argument("--batch_size", type=positive, help="most posts in a batch")
    parser.add_argument("--threshold", type=float, help="lowest score of an entity")
    parser.add_argument("--box_threshold", type=float, help="lowest score of a box")
    parser.add_argument("--nested", type=boolean, nargs="?", const=True, help="may entities overlap: true or false")
    parser.add_argument("--handles", type=boolean, nargs="?", const=True, help="may an @handle be one: true or false")
    parser.add_argument("--entity_types", nargs="+", metavar="TYPE", help="return only these types")


def pipeline_options(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in OPTIONS if getattr(args, name) is not None}


def add_data_flags(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--data_dir", type=Path, required=required, help="the corpus's folder, or the one that holds it"
    )
    parser.add_argument("--images_dir", type=Path, help="where its images are, if not in the usual place")
