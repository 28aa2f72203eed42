"""What every config and model here shares: a format version, initialisation and saving with remote code."""

from collections.abc import Collection
from dataclasses import field
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel
from transformers import initialization as init

from ..hub.checkpoint_files import CURE, check_weights, share_weights
from ..hub.migrations import FORMAT_VERSION, RETIRED_WEIGHTS, migrate_config
from ..hub.quiet import quiet_loading, without_progress_bars
from ..hub.remote_code import ENTRY_MODULE, export_remote_code
from .layers import TypeLinear, ZeroEmbedding


def check_choice(name: str, value: object, accepted: Collection[str]) -> None:
    if value not in accepted:
        raise ValueError(f"{name} is {value!r}; accepted: {', '.join(accepted)}")


class PortableConfig(PreTrainedConfig):
    format_version: int = FORMAT_VERSION
    # Where the weights came from and what they scored; the model card is written from it.
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this checkpoint has format version {self.format_version}, and this mner reads up to "
                f"{FORMAT_VERSION}: upgrade mner"
            )
        # The base class would reset the attention kernel of a pretrained part that is already built.
        parts = [getattr(self, name) for name in self.sub_configs]
        kernels = [(part, part._attn_implementation) for part in parts if isinstance(part, PreTrainedConfig)]
        super().__post_init__(**kwargs)
        for part, kernel in kernels:
            part._attn_implementation = part._attn_implementation or kernel

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        return super().from_dict(migrate_config(config_dict), **kwargs)

    def to_diff_dict(self) -> dict[str, Any]:
        """Store every setting of ours, so that a later change of a default cannot alter a saved model."""
        ours = self.__dataclass_fields__.keys() - PreTrainedConfig.__dataclass_fields__.keys()
        with quiet_loading():  # it makes each part's default config, and SigLIP's warns of itself
            return {key: value for key, value in self.to_dict().items() if key in ours} | super().to_diff_dict()

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing: transformers' own exporter cannot follow imports across folders."""


class PortableModel(PreTrainedModel):
    """A model whose saved folder also runs where mner is not installed."""

    _supports_sdpa = True
    _keys_to_ignore_on_load_unexpected = list(RETIRED_WEIGHTS)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, TypeLinear):
            init.normal_(module.weight, std=(3 * module.weight.shape[-1]) ** -0.5)
            init.constant_(module.bias, module.initial_bias)
        elif isinstance(module, ZeroEmbedding):
            init.zeros_(module.weight)
        elif isinstance(module, nn.Linear | nn.Conv2d):
            init.normal_(module.weight, std=(3 * module.weight[0].numel()) ** -0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        else:
            super()._init_weights(module)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Does nothing: `save_pretrained` writes the code and the auto_map."""

    def remote_code_settings(self) -> dict[str, Any]:
        """The config entries that tell transformers where this model's code is."""
        names = {"AutoConfig": type(self.config).__name__, "AutoModel": type(self).__name__}
        return {"auto_map": {auto: f"{ENTRY_MODULE}.{name}" for auto, name in names.items()}}

    def save_pretrained(self, save_directory: str | Path, is_main_process: bool = True, **kwargs: Any) -> None:
        self.config.update(self.remote_code_settings())
        if is_main_process:
            export_remote_code(Path(save_directory))
        with without_progress_bars():
            super().save_pretrained(save_directory, is_main_process=is_main_process, **kwargs)
        if is_main_process:
            share_weights(Path(save_directory))

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: Any, **kwargs: Any) -> Any:
        """Refuses a checkpoint that lacks weights, which transformers would fill with random ones."""
        name, wants_report = pretrained_model_name_or_path, kwargs.pop("output_loading_info", False)
        check_weights(Path(name or "", kwargs.get("subfolder") or ""))
        with without_progress_bars():
            model, report = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
        if (
            (missing := sorted(report["missing_keys"]))
            and not wants_report
            and not kwargs.get("ignore_mismatched_sizes")
        ):
            raise ValueError(f"{name} lacks {len(missing)} weights, such as {missing[0]}; {CURE}")
        return (model, report) if wants_report else model
