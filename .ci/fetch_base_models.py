"""Downloads what the built-in models are built on, so that the tests need not wait for it."""

import json
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars

disable_progress_bars()
for manifest in Path(__file__).parents[1].glob("hub/builtin/*/manifest.json"):
    if manifest.parent.name == "large":  # no test builds it
        continue
    base = json.loads(manifest.read_text(encoding="utf-8"))["base_model"]
    snapshot_download(base["repo"], revision=base["revision"], allow_patterns=list(base["files"]))
