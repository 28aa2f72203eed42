"""Whole posts with their photos on a GPU, in batches. By default on random weights, so that nothing is downloaded."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import torch
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from transformers import PreTrainedTokenizerFast, RobertaConfig

from ..demo.examples import write_examples
from ..hub.builtin.assemble import HERE, MANIFEST
from ..inference.installed_pipeline import MnerPipeline
from ..inference.processing_mner import MnerProcessor
from ..modeling.configuration_mner import MnerConfig
from ..modeling.grounders.grounder_configs import OwlViTGrounderConfig
from ..modeling.linker.linker_config import LinkerConfig
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import torch_encoders
from .lists import made_up_names
from .stages import StageClock
from .timing import seconds_of

TEXT = "{} of {} spoke at the opening today, and it was a great start to the week for all of us"
NAMES = {"PER": 0, "ORG": 3}  # the first of each name's two words


def _stored(name: str) -> dict[str, Any]:
    return json.loads((HERE / name / MANIFEST).read_text(encoding="utf-8"))


def random_model(device: str, **parts: Any) -> MnerModel:
    """`base` with its image parts. `parts` replace the configs of the pretrained models."""
    grounder = OwlViTGrounderConfig(detector_config=parts.get("detector"), **_stored("grounder")["config"])
    linker = LinkerConfig(matcher_config=parts.get("matcher"), **_stored("linker")["config"])
    linker.crop_threshold = 0.0  # so that each picture takes all the crops that it may
    if detector := parts.get("detector"):
        linker.region_size = detector.vision_config.hidden_size
    configs = {"encoder_config": parts.get("encoder") or RobertaConfig(), "grounder_config": grounder}
    with torch.device(device):
        return MnerModel(MnerConfig(linker_config=linker, **configs, **_stored("base")["config"])).eval()


def _processor() -> MnerProcessor:
    core = BertWordPieceTokenizer()
    core.train_from_iterator([TEXT, TEXT, *islice(made_up_names(), 500)], vocab_size=200, show_progress=False)
    core = BertWordPieceTokenizer(core.get_vocab())  # only now does it add its special tokens
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core._tokenizer, **specials)
    processor = MnerProcessor(tokenizer, **_stored("base")["processor"])
    processor.set_grounder_tokenizer(tokenizer)
    processor.set_matcher_tokenizer(tokenizer)
    return processor


def random_pipeline(model: MnerModel, precision: torch.dtype | None) -> MnerPipeline:
    """Random weights would find names anywhere, so after the reader has run, the two of `TEXT` stand as its answer."""
    encoders = torch_encoders(model, precision)

    def text(batch: dict[str, Tensor], threshold: float) -> Tensor:
        scores = torch.zeros_like(encoders.text(batch, threshold))
        for kind, word in NAMES.items():
            is_long_enough = batch["word_mask"][:, word + 1 : word + 2]
            scores[:, model.config.entity_types.index(kind), word : word + is_long_enough.shape[1], 1] = is_long_enough
        return scores

    return MnerPipeline(model, processor=_processor(), encoders=replace(encoders, text=text), device=model.device)


def drawn_posts(folder: Path) -> Iterator[dict[str, str]]:
    """Each has new names, which no cache holds, and a portrait or a picture with writing."""
    names, images = made_up_names(), sorted({image for one in write_examples(folder) for image in one.images})
    return ({"text": TEXT.format(next(names), next(names)), "image": image} for image in cycle(images))


def post_throughput(systems: dict[str, MnerPipeline], batches: Sequence[list[Any]]) -> dict[str, Any]:
    """The first batch warms each system up, and the last is clocked by stage, which stops stages from overlapping."""
    first, *timed, last = batches
    for ner in systems.values():
        ner(first)
    laps = [{name: seconds_of(lambda: ner(posts)) for name, ner in systems.items()} for posts in timed]  # noqa: B023
    results = {}
    for name, ner in systems.items():
        clock, rates = StageClock(ner), [len(first) / lap[name] for lap in laps]
        clock.ner(first[:2])
        clock.reset()
        shares = clock.shares(seconds_of(lambda: clock.ner(last)), len(last))  # noqa: B023
        results[name] = {"posts_per_second": median(rates), "rounds": rates} | shares
    return {"posts": len(first), "ocr_installed": find_spec("rapidocr") is not None, "systems": results}
