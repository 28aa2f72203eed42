"""The user's cache: where it is, how entries are named, and how they are written whole or not at all."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from huggingface_hub import cached_assets_path
from torch import Tensor


def cache_folder(name: str) -> Path:
    return cached_assets_path("mner", namespace="cache", subfolder=name)


def digest(*parts: object) -> str:
    return hashlib.sha256(b"\0".join(p if isinstance(p, bytes) else repr(p).encode() for p in parts)).hexdigest()[:24]


def weights_digest(weights: Mapping[str, Tensor]) -> str:
    hashed = hashlib.sha256()
    for name, weight in sorted(weights.items()):
        hashed.update(name.encode())
        hashed.update(weight.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def model_identity(model: str) -> str:
    """Changes when a checkpoint folder's weights or settings do. A Hub id stands for itself."""
    if not Path(model).is_dir():
        return model
    hashes = []
    for path in sorted([*Path(model).glob("*config.json"), *Path(model).glob("*.safetensors")]):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").digest())
    return digest(*hashes)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A path to write a file or folder to, which becomes `target` only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)
