"""The linker that a recipe names: a new one on a pretrained SigLIP, the built-in one, or a trained model's."""

import torch
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast, SiglipModel

from ...hub.builtin.assemble import builtin_linker, resolve_model
from ...hub.quiet import quiet_loading
from ...modeling.base_classes import check_choice
from ...modeling.grounders.grounder_base import Grounder
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.linker.linker_config import CUES, LinkerConfig
from ...modeling.linker.modeling_linker import Linker
from ...modeling.modeling_mner import MnerModel
from ...processing.processing_mner import MnerProcessor
from ..recipe import RunSettings

LinkerParts = tuple[Linker, PreTrainedTokenizerBase]


def _named(run: RunSettings) -> LinkerParts:
    if run.linker == "builtin":
        return builtin_linker()
    if run.linker == "new":
        matcher = SiglipModel.from_pretrained(run.matcher, dtype=torch.float32)
        config = LinkerConfig(matcher_config=matcher.config, features=["prior"], provenance={"base_model": run.matcher})
        return Linker(config, matcher), PreTrainedTokenizerFast.from_pretrained(run.matcher)
    folder = resolve_model(str(run.linker))
    if (linker := MnerModel.from_pretrained(folder, dtype=torch.float32).linker) is None:
        raise ValueError(f"{run.linker} holds no linker")
    return linker, MnerProcessor.from_pretrained(folder).matcher_tokenizer


def load_linker(
    run: RunSettings, start: tuple[MnerModel, MnerProcessor] | None, grounder: Grounder | None
) -> LinkerParts | None:
    """Unless one is named, that of the model that the run starts from, as long as its grounder stays too."""
    if run.linker == "none":
        return None
    if run.linker is not None:
        if not isinstance(grounder, OwlViTGrounder):
            raise ValueError("a linker needs an OWL-ViT grounder; set `grounder: builtin`")
        with quiet_loading():
            linker, tokenizer = _named(run)
    elif start is not None and start[0].linker is not None and grounder is start[0].grounder:
        linker, tokenizer = start[0].linker, start[1].matcher_tokenizer
    else:
        return None
    for cue in run.cues or ():
        check_choice("a cue", cue, CUES)
    linker.config.cues = linker.config.cues if run.cues is None else run.cues
    return linker.eval(), tokenizer
