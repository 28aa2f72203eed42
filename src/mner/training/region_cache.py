"""A frozen grounder's work, kept on disk. Entries appear whole or not at all, so processes may share the folder."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import PreTrainedTokenizerBase, TrainingArguments

from ..hub.storage import atomic, cache_folder, digest, weights_digest
from ..modeling.grounders.grounder_base import Grounder, Regions
from ..processing.boxes.region_finder import PreparedImage, RegionFinder


def cached_tensors(path: Path, compute: Callable[[], dict[str, Tensor]], keep: bool = True) -> dict[str, Tensor]:
    if path.exists():
        return load_file(path)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in compute().items()}
    if keep:
        with atomic(path) as draft:
            save_file(tensors, draft)
    return tensors


def precision_of(args: TrainingArguments) -> torch.dtype | None:
    """The mixed precision that `TrainingArguments` ask for."""
    return torch.bfloat16 if args.bf16 else torch.float16 if args.fp16 else None


class CachingRegionFinder(RegionFinder):
    """Keys are the pixels that the grounder sees, its weights and settings, and the prompts.

    Feature maps take about 0.5 MB an image, so they are only written while `keep_maps` is set.
    `precision` runs the image pass under autocast.
    """

    def __init__(
        self,
        grounder: Grounder,
        tokenizer: PreTrainedTokenizerBase,
        folder: str | Path | None,
        precision: torch.dtype | None = None,
    ) -> None:
        super().__init__(grounder, tokenizer)
        self.folder, self.precision, self.keep_maps = Path(folder or cache_folder("regions")), precision, True

    @cached_property
    def _tower_key(self) -> str:
        heads = getattr(self.grounder, "HEADS", ())  # the maps do not depend on these, so tuning them keeps the cache
        tower = {name: weight for name, weight in self.grounder.state_dict().items() if not name.startswith(heads)}
        return digest(weights_digest(tower), self.precision)

    @cached_property
    def _grounder_key(self) -> str:
        config = self.grounder.config
        settings = (config.nms_iou, getattr(config, "crop_size", None), self.precision)
        return digest(weights_digest(self.grounder.state_dict()), settings)

    def maps_path(self, prepared: PreparedImage) -> Path:
        return self.folder / "maps" / f"{digest(self._tower_key, prepared.square.tobytes())}.safetensors"

    def image_pass(self, prepared: PreparedImage) -> list[Tensor]:
        def compute() -> dict[str, Tensor]:
            with torch.autocast(self.grounder.device.type, self.precision, enabled=self.precision is not None):
                return {str(at): level.half() for at, level in enumerate(RegionFinder.image_pass(self, prepared))}

        levels = cached_tensors(self.maps_path(prepared), compute, self.keep_maps)
        return [level.to(self.grounder.device, self.grounder.dtype) for _, level in sorted(levels.items())]

    @torch.no_grad()
    def store_regions(self, prepared: PreparedImage, prompts: Sequence[str], embedded: Tensor, k: int) -> Path:
        """Computes the picture's regions unless they are stored, and says where they are."""
        key = digest(self._grounder_key, prepared.square.tobytes(), list(prompts), k)
        path = self.folder / "regions" / f"{key}.safetensors"
        cached_tensors(path, lambda: self.regions(prepared, embedded, k)._asdict())
        return path


def read_regions(path: Path) -> Regions:
    return Regions(**load_file(path))
