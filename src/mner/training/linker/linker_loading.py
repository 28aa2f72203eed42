"""The linker that a recipe names: a new one on a pretrained SigLIP, the built-in one, or a trained model's."""

from pathlib import Path

import torch
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast, SiglipModel

from ...data.name_lists import read_catalogue
from ...hub.builtin.assemble import builtin_linker, resolve_model
from ...hub.quiet import quiet_loading
from ...inference.processing_mner import MnerProcessor
from ...linking import naming
from ...linking.features import cues_of, declared_by
from ...modeling.grounders.grounder_base import Grounder
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.linker.linker_config import LinkerConfig
from ...modeling.linker.modeling_linker import Linker
from ...modeling.modeling_mner import MnerModel
from ..recipe import RunSettings

LinkerParts = tuple[Linker, PreTrainedTokenizerBase]
NEW_LINKER = {
    "tuner_size": 64,
    "crop_threshold": 0.1,
    "logo_floor": -1.7,
    "doubt_threshold": 0.2,
    "matches_examples": True,
}
RIVALS = 128  # names of posts that join the well-known logos in the cohort


def _logo_list(name: str) -> Path:
    return Path(__file__).with_name("known_logos.txt") if name == "builtin" else Path(name)


def _named(run: RunSettings, grounder: Grounder) -> LinkerParts:
    if run.linker in ("builtin", None):
        return builtin_linker()
    if run.linker == "new":
        matcher = SiglipModel.from_pretrained(run.matcher, dtype=torch.float32)
        config = LinkerConfig(
            matcher_config=matcher.config,
            region_size=grounder.region_size,
            provenance={"base_model": run.matcher},
            **NEW_LINKER,
        )
        config.cues = config.cues if run.cues is None else run.cues
        config.features = list(declared_by(cues_of(config)))
        config.name_features = list(naming.FEATURES)
        if run.known_logos and "looks" in config.cues:
            config.known_names = [entry.name for entry in read_catalogue(_logo_list(run.known_logos))]
        config.cohort_size = len(config.known_names) + RIVALS
        return Linker(config, matcher), PreTrainedTokenizerFast.from_pretrained(run.matcher)
    folder = resolve_model(str(run.linker))
    if (linker := MnerModel.from_pretrained(folder, dtype=torch.float32).linker) is None:
        raise ValueError(f"{run.linker} holds no linker")
    return linker, MnerProcessor.from_pretrained(folder).matcher_tokenizer


def load_linker(
    run: RunSettings, start: tuple[MnerModel, MnerProcessor] | None, grounder: Grounder | None
) -> LinkerParts | None:
    """Unless one is named, that which goes with the grounder: the built-in one's, or the starting model's."""
    if run.linker == "none":
        return None
    if run.linker is not None or run.grounder == "builtin":
        if not isinstance(grounder, OwlViTGrounder):
            raise ValueError("a linker needs an OWL-ViT grounder; set `grounder: builtin`")
        with quiet_loading():
            linker, tokenizer = _named(run, grounder)
    elif start is not None and start[0].linker is not None and grounder is start[0].grounder:
        linker, tokenizer = start[0].linker, start[1].matcher_tokenizer
    else:
        return None
    linker.config.cues = linker.config.cues if run.cues is None else run.cues
    return linker.eval(), tokenizer
