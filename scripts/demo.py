"""Serves a page on this machine where you can type a post, upload its images and see the result."""

from argparse import ArgumentParser

from ..inference.installed_pipeline import load_pipeline, needs_extra
from .flags import add_pipeline_flags, pipeline_options, positive


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    add_pipeline_flags(parser)
    parser.add_argument("--port", type=positive, default=7860)
    args = parser.parse_args(arguments)
    with needs_extra("demo"):
        from ..demo.page import serve
    options = pipeline_options(args)
    serve(load_pipeline(args.model, **options), args.port, args.model, options)
