"""Uploads a model, its processor, its code and its card to the Hugging Face Hub. Log in first: hf auth login."""

from argparse import ArgumentParser
from pathlib import Path

from huggingface_hub import snapshot_download
from transformers import AutoConfig

from ..hub.builtin.assemble import resolve_model
from ..hub.upload import upload
from ..inference.installed_pipeline import load_pipeline
from ..modeling.configuration_mner import MnerConfig
from .flags import add_model_flag


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("repo_id", help="such as your-name/your-model")
    add_model_flag(parser)
    parser.add_argument("--private", action="store_true", default=None)
    args = parser.parse_args(arguments)
    folder = resolve_model(args.model)
    if not Path(folder).is_dir():
        folder = snapshot_download(folder)
    if AutoConfig.from_pretrained(folder).model_type == MnerConfig.model_type:
        load_pipeline(folder, device="cpu")  # a folder that does not load is not uploaded
    print(upload(Path(folder), args.repo_id, args.private))
