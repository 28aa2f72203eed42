"""Answers HTTP requests: POST /entities, /link and /spot. docs/serving.md describes them."""

import os
from argparse import ArgumentParser
from dataclasses import fields
from ipaddress import ip_address

from ..data.catalogue_examples import checked_catalogue
from ..inference.installed_pipeline import needs_extra
from ..server.settings import Limits, Settings
from .flags import add_catalogue_flag, add_pipeline_flags, pipeline_options, positive


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    add_pipeline_flags(parser)
    add_catalogue_flag(parser)
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in, and needs a key")
    parser.add_argument("--port", type=positive, default=8000)
    parser.add_argument("--api_key", help="required of clients as a bearer token; also read from MNER_API_KEY")
    parser.add_argument("--allow_no_key", action="store_true", help="let other machines in without an API key")
    parser.add_argument("--fetch_urls", action="store_true", help="download images that requests name by public URL")
    parser.add_argument("--allow_private_urls", action="store_true", help="with --fetch_urls: also from an intranet")
    parser.add_argument(
        "--ray", nargs="?", const="", metavar="ADDRESS", help="run on Ray Serve; a local Ray by default"
    )
    parser.add_argument("--replicas", type=positive, help="on Ray: copies of the model, 1 by default")
    for limit in fields(Limits):
        described = f"{limit.metadata['help']}; {limit.default:,} by default"
        parser.add_argument(f"--{limit.name}", type=positive, default=limit.default, metavar="N", help=described)
    args = parser.parse_args(arguments)
    api_key = os.environ.get("MNER_API_KEY") if args.api_key is None else args.api_key
    if api_key is not None and (not api_key or api_key != api_key.strip()):
        parser.error("the API key is empty, or has a space at one end")
    if not (api_key or args.allow_no_key or _is_loopback(args.host)):
        parser.error(f"--host {args.host} lets other machines in; set MNER_API_KEY or --api_key, or add --allow_no_key")
    if args.allow_private_urls and not args.fetch_urls:
        parser.error("--allow_private_urls goes with --fetch_urls")
    if args.replicas and args.ray is None:
        parser.error("--replicas goes with --ray")
    with needs_extra("serve"):
        from ..server.hosts import serve_here, serve_on_ray
    limits = Limits(**{limit.name: getattr(args, limit.name) for limit in fields(Limits)})
    settings, options = Settings(limits, api_key, args.fetch_urls, args.allow_private_urls), pipeline_options(args)
    if args.watch is not None:
        options["catalogue"] = checked_catalogue(args.watch)
    if args.ray is None:
        serve_here(args.model, options, settings, args.host, args.port)
    else:
        serve_on_ray(args.model, options, settings, args.host, args.port, args.ray or None, args.replicas or 1)
