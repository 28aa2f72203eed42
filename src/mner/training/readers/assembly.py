"""Builds the model and processor that a recipe describes."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from ...data.corpora.rows import Row
from ...hub.builtin.assemble import HERE, LORA_SCALE, WEIGHTS, names_a_builtin, resolve_model
from ...hub.builtin.pack import ADAPTER_FOLDER, ADAPTER_WEIGHTS
from ...hub.quiet import quiet_loading
from ...inference.processing_mner import MnerProcessor
from ...modeling.configuration_mner import MnerConfig
from ...modeling.modeling_mner import MnerModel
from ...processing.labels import label_query
from ...processing.queries import USUAL_NAMES, default_query, default_visual_prompt
from ..recipe import SECTIONS, Recipe
from .span_width import fitting_width

# Chosen again on each run's own dev posts, never inherited.
NOT_INHERITED = ("entity_types", "returned_types", "threshold")


def load_start(recipe: Recipe) -> tuple[MnerModel, MnerProcessor] | None:
    if recipe.run.init_from is None:
        return None
    folder = resolve_model(recipe.run.init_from, images=recipe.run.grounder is None)
    model = MnerModel.from_pretrained(folder, dtype=torch.float32)
    if "encoder" in recipe.given and recipe.run.encoder != model.config.provenance.get("base_model"):
        raise ValueError("init_from brings its own encoder; to use another, add --init_from null")
    return model, MnerProcessor.from_pretrained(folder)


def _pretrained_encoder(recipe: Recipe) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    name = recipe.run.encoder
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if recipe.run.encoder_dropout is not None:
        rates = [key for key, value in config.to_dict().items() if "dropout" in key and isinstance(value, float)]
        config.update(dict.fromkeys(rates, recipe.run.encoder_dropout))
    with quiet_loading():
        encoder = AutoModel.from_pretrained(name, config=config, dtype=torch.float32, trust_remote_code=False)
    return encoder, AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def _inherited_weights(model: MnerModel, start: MnerModel) -> dict[str, Tensor]:
    """Every weight that still fits. Heads per type only fit the same types."""
    keeps_heads = start.config.heads == "shared" or start.config.entity_types == model.config.entity_types
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    # A span wider than any that the start knew begins as its widest.
    widths = torch.arange(model.config.max_span_width).clamp(max=start.config.max_span_width - 1)
    weights = {name: one[widths] if name.endswith(".width.weight") else one for name, one in start.state_dict().items()}
    return {
        name: weight
        for name, weight in weights.items()
        if shapes.get(name) == weight.shape
        and (name.startswith("encoding.") or keeps_heads and name.startswith("reader."))
    }


def begins_as(model: MnerModel, start: MnerModel) -> bool:
    """Whether the untrained model is the starting one, asked for types that it knows."""
    knows = start.config.reader == "open" or set(model.config.entity_types) <= set(start.config.entity_types)
    own = {name for name in model.state_dict() if name.startswith(("encoding.", "reader."))}
    return knows and own == _inherited_weights(model, start).keys()


def _text_settings(recipe: Recipe, start: tuple[MnerModel, MnerProcessor] | None) -> dict[str, Any]:
    return {
        key: getattr(recipe.run if start is None or key in recipe.given else start[1], key)
        for key in ("max_length", "keep_urls", "running_text")
    }


def span_width(recipe: Recipe, start: tuple[MnerModel, MnerProcessor] | None, rows: list[Row]) -> int:
    at_least = (MnerConfig if start is None else start[0].config).max_span_width
    return fitting_width(rows, at_least, **_text_settings(recipe, start))


def _processor(
    recipe: Recipe,
    config: MnerConfig,
    tokenizer: PreTrainedTokenizerBase,
    start: tuple[MnerModel, MnerProcessor] | None,
) -> MnerProcessor:
    run, names = recipe.run, config.entity_types
    for key in ("queries", "visual_prompts"):
        if unknown := set(getattr(run, key)).difference(names):
            raise ValueError(f"{key} names {', '.join(sorted(unknown))}, but the types are {', '.join(names)}")
    queries, prompts = dict[str, str](), dict[str, str]()
    if start is not None:
        if "query_style" not in recipe.given:
            queries = dict(zip(start[0].config.entity_types, start[1].queries, strict=True))
        prompts = dict(zip(start[0].config.entity_types, start[1].visual_prompts, strict=True))
    queries, prompts = queries | run.queries, prompts | run.visual_prompts
    if config.reader == "open":
        queries = {name: label_query(USUAL_NAMES.get(name, name)) for name in names} | queries
    asked = [queries.get(name) or default_query(name, recipe.corpora[0], run.query_style) for name in names]
    if twins := [name for name, query in zip(names, asked, strict=True) if asked.count(query) > 1]:
        raise ValueError(f"the types {', '.join(twins)} have the same query; merge them, or set `queries`")
    shown = asked if run.ground_with_queries else [prompts.get(name) or default_visual_prompt(name) for name in names]
    return MnerProcessor(
        tokenizer,
        queries=asked,
        visual_prompts=shown,
        particles=run.particles if start is None or "particles" in recipe.given else start[1].particles,  # type: ignore[arg-type]
        encoding=config.encoding,
        window_margin=max(16, config.max_span_width),
        **_text_settings(recipe, start),
    )


def build_model(
    recipe: Recipe, start: tuple[MnerModel, MnerProcessor] | None, derived: dict[str, Any]
) -> tuple[MnerModel, MnerProcessor]:
    """The model without its grounder, which does not train with it. `derived` are the settings the data decides."""
    if start is None:
        (encoder, tokenizer), inherited = _pretrained_encoder(recipe), {}
    else:
        encoder, tokenizer = start[0].encoder, start[1].tokenizer
        inherited = {key: getattr(start[0].config, key) for key in SECTIONS["model"] if key not in NOT_INHERITED}
    config = MnerConfig(encoder_config=encoder.config, **inherited | derived | recipe.model)
    if start is not None and recipe.run.encoder_dropout is not None:
        for layer in encoder.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = recipe.run.encoder_dropout
    model = MnerModel(config, encoder)
    if start is not None:
        model.load_state_dict(_inherited_weights(model, start[0]), strict=False)
    return model, _processor(recipe, config, tokenizer, start)


@torch.no_grad()
def _take_up_updates(adapted: Any, path: Path, rank: int) -> None:
    """Moves an earlier run's updates out of the merged weights and back into the adapter, if their rank is the same."""
    stored = {key.removeprefix("base_model.model."): weight for key, weight in load_file(path).items()}
    for name, layer in adapted.base_model.model.named_modules():
        if len(stored.get(f"{name}.lora_A.weight", ())) == rank:
            for part in ("lora_A", "lora_B"):
                getattr(layer, part)["default"].weight.copy_(stored[f"{name}.{part}.weight"])
            layer.base_layer.weight -= layer.get_delta_weight("default")


def with_lora(model: MnerModel, rank: int, init_from: str | None) -> Any:
    """Low-rank updates on every linear layer of the encoder; the encoding and reader train in full.

    Started from a LoRA run or a built-in model, it goes on training those updates, so one adapter holds all changes.
    """
    layers = [name for name, layer in model.encoder.named_modules(prefix="encoder") if isinstance(layer, nn.Linear)]
    pattern = "|".join(name.replace(".", r"\.") for name in layers)
    settings = LoraConfig(
        r=rank, lora_alpha=LORA_SCALE * rank, target_modules=pattern, modules_to_save=["encoding", "reader"]
    )
    adapted = get_peft_model(model, settings)
    if init_from is not None:
        in_a_run = Path(init_from, ADAPTER_FOLDER, ADAPTER_WEIGHTS)
        earlier = HERE / init_from / WEIGHTS if names_a_builtin(init_from) else in_a_run
        if earlier.exists():
            _take_up_updates(adapted, earlier, rank)
    return adapted
