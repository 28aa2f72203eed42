"""The grounder that a recipe names: a new one on pretrained parts, or a trained one."""

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, OwlViTForObjectDetection, PreTrainedTokenizerBase

from ...hub.builtin.assemble import builtin_grounder, resolve_model
from ...hub.quiet import quiet_loading
from ...modeling.configuration_mner import MnerConfig
from ...modeling.grounders.grounder_base import Grounder
from ...modeling.grounders.grounder_configs import OneStageGrounderConfig, OwlViTGrounderConfig
from ...modeling.grounders.grounder_one_stage import OneStageGrounder, timm_model
from ...modeling.grounders.grounder_owlvit import OwlViTGrounder
from ...modeling.modeling_mner import GROUNDERS, MnerModel
from ...processing.preprocessor import Preprocessor, load_tokenizer
from ..recipe import RunSettings


def _new_owlvit(run: RunSettings) -> tuple[Grounder, PreTrainedTokenizerBase]:
    detector = OwlViTForObjectDetection.from_pretrained(run.detector, dtype=torch.float32)
    size = detector.config.vision_config.image_size
    config = OwlViTGrounderConfig(
        detector_config=detector.config, image_size=size, provenance={"base_model": run.detector}
    )
    return OwlViTGrounder(config, detector), AutoTokenizer.from_pretrained(run.detector, trust_remote_code=False)


def _new_one_stage(run: RunSettings) -> tuple[Grounder, PreTrainedTokenizerBase]:
    phrases = AutoModel.from_pretrained(run.phrase_encoder, dtype=torch.float32, trust_remote_code=False)
    config = OneStageGrounderConfig(
        phrase_config=phrases.config,
        backbone=run.backbone.partition(".")[0],
        width=run.grounder_width,
        provenance={"base_model": f"timm/{run.backbone}"},
    )
    grounder = OneStageGrounder(config, phrases)
    # A timm name with a tag (resnet18.a1_in1k) names pretrained weights; one without is random.
    backbone = timm_model(run.backbone, pretrained="." in run.backbone, features_only=True, out_indices=(-3, -2, -1))
    grounder.backbone.load_state_dict(backbone.state_dict())
    return grounder, AutoTokenizer.from_pretrained(run.phrase_encoder, trust_remote_code=False)


def load_trained(name: str) -> tuple[Grounder, PreTrainedTokenizerBase]:
    """The grounder in a folder or Hub repo, alone or inside a whole model, with its tokenizer."""
    folder = resolve_model(name)
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if config.model_type in GROUNDERS:
        return GROUNDERS[config.model_type].from_pretrained(folder, dtype=torch.float32), load_tokenizer(folder)
    if not isinstance(config, MnerConfig) or config.grounder_config is None:
        raise ValueError(f"{name} holds no mner grounder")
    model = MnerModel.from_pretrained(folder, dtype=torch.float32)
    assert model.grounder is not None
    return model.grounder, Preprocessor.from_pretrained(folder).grounder_tokenizer


def apply_settings(grounder: Grounder, run: RunSettings) -> None:
    config = grounder.config
    config.update({key: getattr(run, key) for key in ("image_size", "nms_iou") if getattr(run, key) is not None})
    config.check_image_size()
    if run.crop_backbone is not None:
        if not isinstance(grounder, OneStageGrounder):
            raise ValueError("crop_backbone goes with the one-stage grounder; owlvit has its own region features")
        config.crop_backbone = run.crop_backbone.partition(".")[0]
        grounder.crop_backbone = timm_model(run.crop_backbone, pretrained="." in run.crop_backbone, num_classes=0)


def load_grounder(run: RunSettings) -> tuple[Grounder, PreTrainedTokenizerBase]:
    makers = {"owlvit": _new_owlvit, "one-stage": _new_one_stage, "builtin": lambda _: builtin_grounder()}
    with quiet_loading():
        grounder, tokenizer = makers[run.grounder](run) if run.grounder in makers else load_trained(str(run.grounder))
    apply_settings(grounder, run)
    return grounder.eval(), tokenizer
