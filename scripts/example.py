"""Tags a post about Grace Hopper, with the public-domain portrait in matplotlib's sample data."""

import json
from argparse import ArgumentParser

from matplotlib.cbook import get_sample_data

from ..drawing.render import render
from ..inference.installed_pipeline import load_pipeline
from .flags import add_pipeline_flags, ending_in, pipeline_options

TEXT = "Grace Hopper joined the US Navy"


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    add_pipeline_flags(parser)
    parser.add_argument("--html", type=ending_in(".html"), help="also draw the result on this page")
    args = parser.parse_args(arguments)
    image = get_sample_data("grace_hopper.jpg", asfileobj=False)
    entities = load_pipeline(args.model, **pipeline_options(args))(TEXT, image=image)
    print(TEXT, *map(json.dumps, entities), sep="\n")
    if args.html:
        render(TEXT, entities, image).save(args.html)
