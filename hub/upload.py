"""Uploads a checkpoint folder to the Hub as it is."""

from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi

# What a run leaves beside its model, to be resumed from.
NOT_UPLOADED = ["checkpoint-*", "runs/*", "training_args.bin", "*.lock"]


def upload(
    folder: Path,
    repo_id: str,
    private: bool | None = None,
    token: str | None = None,
    revision: str | None = None,
    **commit: Any,
) -> CommitInfo:
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision is not None and not commit.get("create_pr"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    return api.upload_folder(
        repo_id=repo_id, folder_path=folder, revision=revision, ignore_patterns=NOT_UPLOADED, **commit
    )
