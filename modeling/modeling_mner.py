"""The model: encoder, encoding and reader, with the grounder beside them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel
from transformers.utils import ModelOutput

from ..hub.remote_code import ENTRY_MODULE
from .base_classes import PortableModel
from .configuration_mner import TASK, MnerConfig
from .encodings.text_encodings import ENCODINGS, QueryConditions, QueryStates
from .grounders.grounder_one_stage import OneStageGrounder
from .grounders.grounder_owlvit import OwlViTGrounder
from .layers import at_span_ends
from .losses import Labels, existence_loss, region_loss, span_loss
from .readers.reader_mrc_mner import MrcMnerReader
from .readers.reader_multi_ner import MultiNerReader

READERS = {"mrc-mner": MrcMnerReader, "multi-ner": MultiNerReader}
GROUNDERS = {grounder.config_class.model_type: grounder for grounder in (OwlViTGrounder, OneStageGrounder)}


@dataclass
class MnerOutput(ModelOutput):
    """B posts, T types, N words, W span widths, k regions. Span [i,w] runs from word i to word i+w."""

    loss: Tensor | None = None
    span_scores: Tensor | None = None  # [B,T,N,W] in 0..1, zero on padding
    start_logits: Tensor | None = None  # [B,T,N]
    end_logits: Tensor | None = None  # [B,T,N]
    match_logits: Tensor | None = None  # [B,T,N,W]
    existence_logits: Tensor | None = None  # [B,T]
    region_weights: Tensor | None = None  # [B,T,k]
    type_attention: Tensor | None = None  # [B,T,T]


class MnerModel(PortableModel):
    """Scores every span of a post against every type. `MnerProcessor` makes the inputs."""

    config_class = MnerConfig
    base_model_prefix = "mner"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True

    def __init__(self, config: MnerConfig, encoder: Any = None) -> None:
        """`encoder` is a pretrained encoder to build on; without it the weights are random."""
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        self.encoding: Any = ENCODINGS[config.encoding](config, self.encoder)
        self.reader = READERS[config.reader](config)
        grounder: Any = config.grounder_config
        self.grounder = None if grounder is None else GROUNDERS[grounder.model_type](grounder)
        self._query_cache: tuple[object, QueryConditions] | None = None
        self.post_init()

    def set_grounder(self, grounder: Any) -> None:
        self.grounder = grounder
        self.config.grounder_config = None if grounder is None else grounder.config

    def remote_code_settings(self) -> dict[str, Any]:
        settings = super().remote_code_settings()
        settings["auto_map"]["AutoProcessor"] = f"{ENTRY_MODULE}.MnerProcessor"
        task = {"impl": f"{ENTRY_MODULE}.MnerPipeline", "pt": ["AutoModel"], "type": "multimodal"}
        return settings | {"custom_pipelines": {TASK: task}}

    def train(self, mode: bool = True) -> "MnerModel":
        self._query_cache = None
        super().train(mode)
        if self.grounder is not None:
            self.grounder.eval()  # it is trained apart, and stays fixed while the reader trains
        return self

    def query_conditions(self, query_ids: Tensor, query_mask: Tensor) -> QueryConditions:
        """The `shared` encoding's view of the queries, kept for as long as queries and weights are the same."""
        if self.training or torch.is_grad_enabled():
            return self._read_queries(query_ids, query_mask)
        weights = [*self.encoder.parameters(), *self.encoding.parameters()]
        key = (
            query_ids.tolist(),
            [(weight.data_ptr(), weight.dtype, weight.is_inference() or weight._version) for weight in weights],
            torch.is_autocast_enabled(self.device.type),
        )
        if self._query_cache is None or self._query_cache[0] != key:
            self._query_cache = (key, self._read_queries(query_ids, query_mask))
        return self._query_cache[1]

    def _read_queries(self, query_ids: Tensor, query_mask: Tensor) -> QueryConditions:
        query_ids, query_mask = query_ids.to(self.device), query_mask.to(self.device)
        # The encoder learns from posts alone, and reads the queries without dropout: a steady, cheap signal.
        was_training = self.encoder.training
        # Autocast would cache the weights as cast here, without a gradient, and use them for the posts too.
        kind = self.device.type
        precision = (torch.get_autocast_dtype(kind), torch.is_autocast_enabled(kind))
        with torch.no_grad(), torch.autocast(kind, *precision, cache_enabled=False):
            states = self.encoder.eval()(input_ids=query_ids, attention_mask=query_mask).last_hidden_state
        self.encoder.train(was_training)
        return self.encoding.conditioning.prepare(QueryStates(states, query_mask))

    def _combine(self, start: Tensor, end: Tensor, match: Tensor | float) -> Tensor:
        if self.config.span_score == "min":
            return torch.minimum(start, end).clamp(max=match)  # type: ignore[arg-type]
        return (start * end * match) ** (1 / 3)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_index: Tensor,
        word_mask: Tensor,
        case_ids: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        query_ids: Tensor | None = None,
        query_mask: Tensor | None = None,
        region_features: Tensor | None = None,
        region_scores: Tensor | None = None,
        region_mask: Tensor | None = None,
        start_labels: Tensor | None = None,
        end_labels: Tensor | None = None,
        match_labels: Tensor | None = None,
        label_mask: Tensor | None = None,
        conditions: QueryConditions | None = None,
        min_score: float | None = None,
        output_attentions: bool = False,
        place_ids: Tensor | None = None,
    ) -> MnerOutput:
        """Score spans, with a loss when given labels.

        With `min_score`, spans whose start and end already rule that score out are not matched, and score 0.
        Their count is read on the host, so leave it unset on a GPU.
        """
        text = {"input_ids": input_ids, "attention_mask": attention_mask, "word_index": word_index}
        optional = {"case_ids": case_ids, "token_type_ids": token_type_ids, "place_ids": place_ids}
        text |= {name: tensor for name, tensor in optional.items() if tensor is not None}
        if conditions is None and query_ids is not None and query_mask is not None:
            conditions = self.query_conditions(query_ids, query_mask)
        rows, region_weights = self.encoding(self.encoder, text, conditions), None
        if self.reader.gate is not None:
            rows, region_weights = self.reader.gate(rows, region_features, region_mask)
        reading = self.reader(rows, word_mask, output_attentions)

        start = (reading.start_logits.detach().float().sigmoid() * word_mask[:, None])[..., None]
        end = at_span_ends(
            reading.end_logits.detach().float().sigmoid() * word_mask[:, None], self.config.max_span_width
        )
        wanted = None if min_score is None else self._combine(start, end, 1.0) > min_score
        match_logits = self.reader.match(reading.start_states, reading.end_states, wanted)

        loss = None
        if start_labels is not None and end_labels is not None and match_labels is not None:
            known = word_mask if label_mask is None else label_mask
            known = known[:, None].expand_as(start_labels) if known.ndim == 2 else known
            labels = Labels(start_labels, end_labels, match_labels, known)
            loss = span_loss(self.config, reading, match_logits, labels)
            if reading.existence_logits is not None:
                loss += self.config.existence_loss_weight * existence_loss(reading.existence_logits, labels, word_mask)
            if self.config.region_weights_estimation and region_weights is not None:
                assert region_scores is not None and region_mask is not None
                loss += self.config.region_loss_weight * region_loss(region_weights, region_scores, region_mask)
        return MnerOutput(
            loss=loss,
            span_scores=self._combine(start, end, match_logits.detach().float().sigmoid()),
            start_logits=reading.start_logits,
            end_logits=reading.end_logits,
            match_logits=match_logits,
            existence_logits=reading.existence_logits,
            region_weights=region_weights,
            type_attention=reading.type_attention,
        )
