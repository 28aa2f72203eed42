"""Tags a post about Grace Hopper, with the public-domain portrait in matplotlib's sample data."""

import io
import json
import sys
from argparse import ArgumentParser
from pathlib import Path

from matplotlib.cbook import get_sample_data

from ..data.overwriting import OutputGuard
from ..data.sample_campaign import campaign_files
from ..drawing.render import render
from ..drawing.screenshot import SAMPLE_POST, Screenshot
from ..inference.installed_pipeline import load_pipeline
from .flags import add_pipeline_flags, ending_in, pipeline_options

TEXT = "Grace Hopper joined the US Navy"
POSTS = f"text,image\n{TEXT},hopper.jpg\nHopper taught mathematics at Vassar College,\nThe US Navy is in San Diego,\n"


def _sample_files() -> dict[str, bytes]:
    Screenshot(SAMPLE_POST).image.save(screenshot := io.BytesIO(), "PNG")
    return {"screenshot.png": screenshot.getvalue(), "posts.csv": POSTS.encode()}


def _write_files(files: dict[str, bytes]) -> None:
    for name, content in files.items():
        if Path(name).exists():
            print(f"{name} is already here, and is left as it is", file=sys.stderr)
        else:
            Path(name).write_bytes(content)


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    add_pipeline_flags(parser)
    parser.add_argument("--html", type=ending_in(".html"), help="also draw the result on this page")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--files", action="store_true", help="only write the sample files that the docs use")
    add("--client_files", action="store_true", help="only write the posts, client list and logo of a sample report")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that this command did not write")
    args = parser.parse_args(arguments)
    image = get_sample_data("grace_hopper.jpg", asfileobj=False)
    if args.files or args.client_files:
        files = campaign_files() if args.client_files else _sample_files()
        return _write_files({"hopper.jpg": Path(str(image)).read_bytes()} | files)
    (guard := OutputGuard("example", args.overwrite)).check(args.html)
    entities = load_pipeline(args.model, **pipeline_options(args))(TEXT, image=image)
    print(TEXT, *map(json.dumps, entities), sep="\n")
    if args.html:
        with guard.writing(args.html) as draft:
            render(TEXT, entities, image).save(draft)
