"""Fetches the pretrained parts of a built-in model, with one line and one progress bar."""

import logging
from collections.abc import Sequence
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import LocalEntryNotFoundError, httpx, tqdm

logger = logging.getLogger(__name__)
BaseModel = dict[str, Any]  # a manifest's: the repo, its revision, and the size of each file that is needed


def _part_of(bar: tqdm, start: int, size: int) -> type[tqdm]:
    """Xet counts a file twice, as it arrives and as it is written. `bar` follows the count that is ahead."""

    class PartOfBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            bar.update(max(start + min(self.n, size) - bar.n, 0))

    return PartOfBar


def _cause(error: Exception) -> str:
    if isinstance(error, LocalEntryNotFoundError):
        return "the Hub cannot be reached, or HF_HUB_OFFLINE is set"
    return getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__


def download(name: str, base_models: Sequence[BaseModel]) -> None:
    missing = [
        (base["repo"], file, base["revision"], size)
        for base in base_models
        for file, size in base["files"].items()
        if not isinstance(try_to_load_from_cache(base["repo"], file, revision=base["revision"]), str)
    ]
    if not missing:
        return
    repos, total = dict.fromkeys(repo for repo, *_ in missing), sum(size for *_, size in missing)
    logger.warning(f"Downloading {total / 1e9:.1f} GB for the model {name}, once: {', '.join(repos)}")
    with tqdm(total=total, unit="B", unit_scale=True, leave=False) as bar:
        done = 0
        for repo, file, revision, size in missing:
            try:
                hf_hub_download(repo, file, revision=revision, tqdm_class=_part_of(bar, done, size))
            except (OSError, httpx.HTTPError, RuntimeError) as error:  # Xet's failures are RuntimeErrors
                raise OSError(f"cannot download {repo} for the model {name}: {_cause(error)}") from error
            done += size
            bar.update(done - bar.n)
