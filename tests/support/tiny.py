"""Random models small enough to train in a second."""

import string
from dataclasses import replace

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModel,
    OwlViTConfig,
    OwlViTForObjectDetection,
    PreTrainedTokenizerFast,
    SiglipConfig,
    SiglipModel,
)

from mner import MnerConfig, MnerModel, MnerPipeline, MnerProcessor
from mner.modeling.grounders.grounder_configs import OneStageGrounderConfig, OwlViTGrounderConfig
from mner.modeling.grounders.grounder_one_stage import OneStageGrounder
from mner.modeling.grounders.grounder_owlvit import OwlViTGrounder
from mner.modeling.linker.linker_config import LinkerConfig
from mner.modeling.linker.modeling_linker import Linker
from mner.perception.encoders import torch_encoders
from support.corpora import VOCABULARY

CHARACTERS = string.ascii_lowercase + string.digits + string.punctuation
TOKENS = list(
    dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", *CHARACTERS, *(f"##{c}" for c in CHARACTERS), *VOCABULARY, "[SEP]"])
)
SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 48}
QUERIES = {"PER": "person", "LOC": "location of a town", "ORG": "firm"}
CUE_WEIGHTS = {
    "written_likeness": 6,
    "cue_person": 5,
    "named_here": 3,
    "first_logo": 2,
    "look_lead": 0.01,
}


def tokenizer():
    core = Tokenizer(models.WordPiece({token: at for at, token in enumerate(TOKENS)}, unk_token="[UNK]"))
    core.normalizer, core.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    core.post_processor = processors.BertProcessing(("[SEP]", len(TOKENS) - 1), ("[CLS]", 2))
    specials = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    return PreTrainedTokenizerFast(tokenizer_object=core, model_max_length=256, **specials)


def encoder_config(kind="bert"):
    ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": len(TOKENS) - 1}
    extra = {
        "distilbert": {"hidden_dim": 48},
        "roberta": {"type_vocab_size": 1},
        "modernbert": {
            "cls_token_id": 2,
            "sep_token_id": len(TOKENS) - 1,
            "num_hidden_layers": 2,
            "local_attention": 8,
        },
    }
    return AutoConfig.for_model(kind, vocab_size=len(TOKENS), **ids | SIZES | extra.get(kind, {}))


def detector_config():
    text = SIZES | {"vocab_size": len(TOKENS), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": len(TOKENS) - 1}
    vision = SIZES | {"image_size": 64, "patch_size": 16}
    return OwlViTConfig(text_config=text, vision_config=vision, projection_dim=32, initializer_factor=0.02)


def grounder(kind="owlvit", **settings):
    if kind == "owlvit":
        return OwlViTGrounder(OwlViTGrounderConfig(detector_config=detector_config(), image_size=64, **settings)).eval()
    sizes = {"backbone": "test_resnet", "width": 16, "image_size": 64, "crop_size": 32}
    return OneStageGrounder(OneStageGrounderConfig(phrase_config=encoder_config(), **sizes | settings)).eval()


def matcher_config():
    text = SIZES | {"vocab_size": len(TOKENS), "max_position_embeddings": 16, "bos_token_id": 2, "eos_token_id": 3}
    return SiglipConfig(text_config=text, vision_config=SIZES | {"image_size": 32, "patch_size": 16})


def linker_with(weights, bias=-4.0):
    """Its logit is `bias` plus each named feature times its weight."""
    sizes = {"members": 1, "member_size": 1, "cohort_size": 4, "crop_size": 32, "matches_examples": True}
    made = Linker(LinkerConfig(matcher_config=matcher_config(), features=list(weights), **sizes)).eval()
    with torch.no_grad():
        made.scorer.hidden.weight[0, 0] = torch.tensor(list(weights.values()))
        made.scorer.hidden.bias.fill_(50)  # far from zero, GELU changes nothing
        made.scorer.output.weight.fill_(1)
        made.scorer.output.bias.fill_(bias - 50)
        made.cohort.weight.copy_(torch.nn.functional.normalize(torch.randn(4, 32), dim=-1))
    return made


def pipeline(
    encoder="bert",
    grounder_kind=None,
    max_length=256,
    queries=QUERIES,
    keep_urls=False,
    linker=False,
    running_text=False,
    encoders=None,
    **settings,
):
    torch.manual_seed(0)
    found = grounder_kind and grounder(grounder_kind)
    sizes = {
        "reader_size": 24,
        "match_size": 16,
        "max_span_width": 5,
        "region_size": found.region_size if found else 32,
    }
    config = MnerConfig(encoder_config=encoder_config(encoder), entity_types=list(queries), **sizes | settings)
    model = MnerModel(config)
    processor = MnerProcessor(
        tokenizer(),
        list(queries.values()),
        encoding=config.encoding,
        max_length=max_length,
        keep_urls=keep_urls,
        running_text=running_text,
    )
    if found:
        model.set_grounder(found)
        processor.set_grounder_tokenizer(tokenizer())
    if linker:
        model.set_linker(linker_with(CUE_WEIGHTS if linker is True else linker))
        processor.set_matcher_tokenizer(tokenizer())
    return MnerPipeline(
        model, processor=processor, encoders=replace(torch_encoders(model), **encoders or {}), device="cpu"
    )


def save_pretrained_parts(folder):
    """What a recipe names as `encoder`, `detector` and `matcher`."""
    torch.manual_seed(0)
    parts = {
        "encoder": AutoModel.from_config(encoder_config()),
        "detector": OwlViTForObjectDetection(detector_config()),
        "matcher": SiglipModel(matcher_config()),
    }
    for name, model in parts.items():
        model.save_pretrained(folder / name)
        tokenizer().save_pretrained(folder / name)
    return {name: str(folder / name) for name in parts}
