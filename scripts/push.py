"""Uploads a model, its processor, its code and its card to the Hugging Face Hub. Log in first: hf auth login."""

from argparse import ArgumentParser

from ..inference.installed_pipeline import load_pipeline
from .flags import add_model_flag


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("repo_id", help="such as your-name/your-model")
    add_model_flag(parser)
    parser.add_argument("--private", action="store_true", default=None)
    args = parser.parse_args(arguments)
    print(load_pipeline(args.model, device="cpu").push_to_hub(args.repo_id, private=args.private))
