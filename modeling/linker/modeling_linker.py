"""The linker: heads for the regions that posts name, networks over the evidence, and SigLIP for the crops."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import SiglipModel

from ..base_classes import PortableModel
from ..layers import TypeLinear, ZeroEmbedding
from .example_matcher import ExampleMatcher
from .linker_config import LinkerConfig
from .region_tuner import RegionTuner

MAX_DEVIATIONS = 5


class EvidenceScorer(nn.Module):
    """M small networks side by side. Their mean is better calibrated, on a thousand posts, than any one of them."""

    def __init__(self, features: int, members: int, size: int) -> None:
        super().__init__()
        self.scaling = ZeroEmbedding(2, features)  # each feature's mean and log deviation
        self.hidden = TypeLinear(members, features, size)
        self.output = TypeLinear(members, size, 1, initial_bias=-2.0)

    def forward(self, evidence: Tensor, dropout: float = 0.0) -> Tensor:
        """[C,F] -> each member's logits [M,C]. NaN stands for a feature's mean."""
        mean, log_deviation = self.scaling.weight.detach()
        scaled = ((evidence - mean) / log_deviation.exp()).nan_to_num().clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        scaled = scaled.to(self.hidden.weight.dtype).expand(1, len(self.hidden.weight), -1, -1)
        return self.output(F.dropout(F.gelu(self.hidden(scaled)), dropout, dropout > 0))[0, ..., 0]

    def probabilities(self, evidence: Tensor) -> Tensor:
        """[C,F] -> [C]"""
        return torch.sigmoid(self(evidence).float()).mean(0)


class Linker(PortableModel):
    config_class = LinkerConfig
    base_model_prefix = "linker"
    TRAINED = ("tuner.", "cohort.", "scorer.", "namer.", "examples.")  # the matcher stays as pretrained

    def __init__(self, config: LinkerConfig, matcher: SiglipModel | None = None) -> None:
        """`matcher` is a pretrained SigLIP to build on; without it the weights are random."""
        super().__init__(config)
        self.matcher = matcher or SiglipModel(config.matcher_config)
        self.tuner = RegionTuner(config.region_size, config.tuner_size) if config.tuner_size else None
        size = self.matcher.config.vision_config.hidden_size
        # Other names, against which a name's likeness to a crop is measured.
        self.cohort = ZeroEmbedding(config.cohort_size, size)
        self.scorer = EvidenceScorer(len(config.features), config.members, config.member_size)
        names = len(config.name_features)
        self.namer = EvidenceScorer(names, config.members, config.member_size) if names else None
        self.examples = ExampleMatcher(size) if config.matches_examples else None
        self.post_init()

    def encode_crops(self, pixel_values: Tensor) -> Tensor:
        """[K,3,S,S] -> unit vectors [K,e]"""
        return F.normalize(self.matcher.vision_model(pixel_values, interpolate_pos_encoding=True).pooler_output, dim=-1)

    def encode_names(self, input_ids: Tensor) -> Tensor:
        """[Q,L], padded to the full length as SigLIP was trained -> unit vectors [Q,e]"""
        return F.normalize(self.matcher.text_model(input_ids=input_ids).pooler_output, dim=-1)

    def forward(self, evidence: Tensor) -> Tensor:
        """[C,F] -> for each candidate, the probability that it is the entity's box."""
        return self.scorer.probabilities(evidence)
