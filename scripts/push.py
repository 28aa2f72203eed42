"""Uploads a model, its processor, its code and its card to the Hugging Face Hub. Log in first: hf auth login."""

from argparse import ArgumentParser
from pathlib import Path

from huggingface_hub import snapshot_download
from transformers import AutoConfig

from ..hub.builtin.assemble import resolve_model
from ..hub.upload import checkpoint_files, upload
from ..inference.installed_pipeline import load_pipeline
from ..modeling.configuration_mner import MnerConfig


def run(parser: ArgumentParser, arguments: list[str]) -> None:
    parser.add_argument("repo_id", help="such as your-name/your-model")
    parser.add_argument("--model", required=True, help="a folder, a Hub id, or a built-in model's name")
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument("--private", action="store_true", help="the default")
    visibility.add_argument("--public", action="store_true", help="let anyone download it")
    args = parser.parse_args(arguments)
    folder = resolve_model(args.model)
    if not Path(folder).is_dir():
        folder = snapshot_download(folder)
    if AutoConfig.from_pretrained(folder).model_type == MnerConfig.model_type:
        load_pipeline(folder, device="cpu")  # a folder that does not load is not uploaded
    print(upload(Path(folder), args.repo_id, private=not args.public))
    uploaded = {name.partition("/")[0] for name in checkpoint_files(Path(folder))}
    if others := sorted(path.name for path in Path(folder).iterdir() if path.name not in uploaded):
        print(f"Not part of the checkpoint, and not uploaded: {', '.join(others)}")
