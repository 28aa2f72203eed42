"""Fetches the pretrained parts of a built-in model, with one line and one progress bar."""

import logging
from collections.abc import Sequence
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import tqdm

logger = logging.getLogger(__name__)
BaseModel = dict[str, Any]  # a manifest's: the repo, its revision, and the size of each file that is needed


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

        class PartOfBar(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": True})

            def update(self, n: float | None = 1) -> None:
                bar.update(min(n or 0, done + size - bar.n))

        done = 0
        for repo, file, revision, size in missing:
            hf_hub_download(repo, file, revision=revision, tqdm_class=PartOfBar)
            done += size
            bar.update(done - bar.n)
