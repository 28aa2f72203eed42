"""Uploads a checkpoint to the Hub: privately unless asked, and without what else lies in its folder."""

import glob
import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from huggingface_hub.errors import RemoteEntryNotFoundError

from .editable_files import EDITABLE, is_edited

logger = logging.getLogger(__name__)
WEIGHTS_INDEX = "model.safetensors.index.json"
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"),
    *("vocab.json", "vocab.txt", "merges.txt", "spiece.model", "sentencepiece.bpe.model", "tokenizer.model"),
)
PATTERNS = (
    *("config.json", "processor_config.json", "model.safetensors", WEIGHTS_INDEX, "onnx/*.onnx"),
    *(*EDITABLE, "training_curves.png", "LICENSE"),
    *(folder + name for folder in ("", "grounder_tokenizer/", "matcher_tokenizer/") for name in TOKENIZER_FILES),
)
ONLY_METADATA = re.compile(rb"---\s.*?\s---\s*", re.DOTALL)  # the card of a repo that was made on the website


def _code_files(folder: Path) -> set[str]:
    """The modules that the config names and all that they import. An earlier release may have left others."""
    auto_map = json.loads((folder / "config.json").read_bytes()).get("auto_map", {})
    pending, found = [name.partition(".")[0] for name in auto_map.values()], set[str]()
    while pending:
        if (name := f"{pending.pop()}.py") not in found:
            found.add(name)
            pending += re.findall(r"^\s*from \.(\w+) import ", (folder / name).read_text("utf-8"), re.MULTILINE)
    return found


def checkpoint_files(folder: Path) -> set[str]:
    names = {path.relative_to(folder).as_posix() for pattern in PATTERNS for path in folder.glob(pattern)}
    if WEIGHTS_INDEX in names:
        names.update(json.loads((folder / WEIGHTS_INDEX).read_bytes())["weight_map"].values())
    return names | _code_files(folder)


def _edited_on_the_hub(api: HfApi, repo_id: str, revision: str | None, names: list[str]) -> Iterator[str]:
    with TemporaryDirectory() as cache:
        for name in names:
            with suppress(RemoteEntryNotFoundError):
                path = Path(api.hf_hub_download(repo_id, name, revision=revision, cache_dir=cache))
                if is_edited(path) and not ONLY_METADATA.fullmatch(path.read_bytes()):
                    yield name


def upload(
    folder: Path,
    repo_id: str,
    private: bool | None = True,
    token: str | None = None,
    revision: str | None = None,
    **commit: Any,
) -> CommitInfo:
    """Only `private=False` publishes."""
    api, names, public = HfApi(token=token), checkpoint_files(folder), private is False
    repo_id = api.create_repo(repo_id, private=not public, exist_ok=True).repo_id
    if not public and not api.model_info(repo_id).private:
        raise ValueError(
            f"{repo_id} exists and is public, so nothing was uploaded; "
            "to publish there, run `mner push` with --public, or give private=False in Python"
        )
    if revision is not None and not commit.get("create_pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    as_written = [name for name in EDITABLE if name in names and not is_edited(folder / name)]
    if kept := list(_edited_on_the_hub(api, repo_id, revision, as_written)):
        logger.warning(f"Kept as edited on the Hub: {', '.join(kept)}. Delete a file there to get a new one")
    chosen = [glob.escape(name) for name in sorted(names.difference(kept))]
    return api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, allow_patterns=chosen, **commit)
