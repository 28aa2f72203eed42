"""The model: encoder, encoding and reader, with the grounder beside them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from ..hub.remote_code import ENTRY_MODULE
from .base_classes import PortableModel
from .configuration_mner import TASK, MnerConfig
from .encodings.text_encodings import ENCODINGS, OpenEncoding, QueryConditions, QueryStates
from .grounders.grounder_base import Grounder, Regions, region_inputs
from .grounders.grounder_one_stage import OneStageGrounder
from .grounders.grounder_owlvit import OwlViTGrounder
from .layers import at_span_ends
from .linker.modeling_linker import Linker
from .losses import Labels, existence_loss, open_loss, region_loss, span_loss
from .readers.reader_mrc_mner import MrcMnerReader
from .readers.reader_multi_ner import MultiNerReader
from .readers.reader_open import OpenReader

READERS = {"mrc-mner": MrcMnerReader, "multi-ner": MultiNerReader}
MAX_CACHED_QUERIES = 20_000
LABELS_PER_PASS = 64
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
    image_maps: tuple[Tensor, ...] | None = None  # the grounder's feature maps, each [I,...] for I images


class MnerModel(PortableModel):
    """Scores every span of a post against every type. `MnerProcessor` makes the inputs, and reads the outputs."""

    config_class = MnerConfig
    base_model_prefix = "mner"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True

    def __init__(self, config: MnerConfig, encoder: PreTrainedModel | None = None) -> None:
        """`encoder` is a pretrained encoder to build on; without it the weights are random."""
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None
        self.is_open = config.reader == "open"
        self.encoding: Any = (OpenEncoding if self.is_open else ENCODINGS[config.encoding])(config, self.encoder)
        self.reader: Any = (
            OpenReader(config, self.encoding.hidden_size) if self.is_open else READERS[config.reader](config)
        )
        grounder: Any = config.grounder_config
        self.grounder = None if grounder is None else GROUNDERS[grounder.model_type](grounder)
        self.linker = None if config.linker_config is None else Linker(config.linker_config)  # type: ignore[arg-type]
        self._query_cache: dict[object, Any] = {}
        self._cached_weights: object = None
        self.post_init()

    def set_grounder(self, grounder: Grounder | None) -> None:
        self.grounder = grounder
        self.config.grounder_config = None if grounder is None else grounder.config

    def set_linker(self, linker: Linker | None) -> None:
        self.linker = linker
        self.config.linker_config = None if linker is None else linker.config

    def remote_code_settings(self) -> dict[str, Any]:
        settings = super().remote_code_settings()
        settings["auto_map"]["AutoProcessor"] = f"{ENTRY_MODULE}.MnerProcessor"
        task = {"impl": f"{ENTRY_MODULE}.MnerPipeline", "pt": ["AutoModel"], "type": "multimodal"}
        return settings | {"custom_pipelines": {TASK: task}}

    def train(self, mode: bool = True) -> "MnerModel":
        self._query_cache = {}
        super().train(mode)
        for part in filter(None, (self.grounder, self.linker)):
            part.eval()  # it is trained apart, and stays fixed while the reader trains
        return self

    def _valid_cache(self) -> dict[object, Any]:
        """The queries read so far, or none if a weight has changed since, or torch cannot say whether one has."""
        weights = [*self.encoder.parameters(), *self.encoding.parameters()]
        state = (
            [
                (weight.data_ptr(), weight.dtype, weight.is_inference() or getattr(weight, "_version", object()))
                for weight in weights
            ],
            torch.is_autocast_enabled(self.device.type),
        )
        if state != self._cached_weights or len(self._query_cache) > MAX_CACHED_QUERIES:
            self._query_cache, self._cached_weights = {}, state
        return self._query_cache

    def query_conditions(self, query_ids: Tensor, query_mask: Tensor) -> QueryConditions | Tensor:
        """What the model needs of the queries, kept while the weights are the same. For the open reader, [T,hidden]."""
        read = self._read_labels if self.is_open else self._read_queries
        if self.training or torch.is_grad_enabled():
            return read(query_ids, query_mask)
        cache, rows = self._valid_cache(), query_ids.tolist()
        if not self.is_open:
            if (whole := tuple(map(tuple, rows))) not in cache:
                cache[whole] = read(query_ids, query_mask)
            return cache[whole]
        keys = [tuple(row[:length]) for row, length in zip(rows, query_mask.sum(1).tolist(), strict=True)]
        new = sorted((at for at, key in enumerate(keys) if key not in cache), key=lambda at: len(keys[at]))
        for start in range(0, len(new), LABELS_PER_PASS):
            part = new[start : start + LABELS_PER_PASS]
            longest = len(keys[part[-1]])
            vectors = self._read_labels(query_ids[part, :longest], query_mask[part, :longest])
            cache.update(zip((keys[at] for at in part), vectors, strict=True))
        return torch.stack([cache[key] for key in keys])

    def _read_labels(self, query_ids: Tensor, query_mask: Tensor) -> Tensor:
        return self.encoding.read_labels(self.encoder, query_ids.to(self.device), query_mask.to(self.device))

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

    def _regions_of_rows(
        self, pixel_values: Tensor, maps: list[Tensor], prompt_ids: Tensor, prompt_mask: Tensor, row_images: Tensor
    ) -> dict[str, Tensor]:
        assert self.grounder is not None
        prompts, regions = self.grounder.encode_phrases(prompt_ids, prompt_mask), dict[int, Regions]()
        for at in set(row_images.tolist()) - {-1}:
            own = [level[at : at + 1] for level in maps]
            regions[at] = self.grounder.regions(pixel_values[at : at + 1], own, prompts, self.config.num_regions)
        return region_inputs([regions.get(at) for at in row_images.tolist()])

    def _read_open(
        self, text: dict[str, Tensor], word_mask: Tensor, vectors: Tensor, labels: Labels | None
    ) -> MnerOutput:
        logits = self.reader(self.encoding(self.encoder, text), vectors)
        inside = (word_mask[..., None] & at_span_ends(word_mask, self.config.max_span_width))[:, None]
        return MnerOutput(
            loss=None if labels is None else open_loss(logits, labels),
            span_scores=logits.detach().float().sigmoid() * inside,
            match_logits=logits,
        )

    def _read_fixed(
        self,
        text: dict[str, Tensor],
        word_mask: Tensor,
        conditions: QueryConditions | None,
        labels: Labels | None,
        min_score: float | None,
        output_attentions: bool,
        region_features: Tensor | None = None,
        region_scores: Tensor | None = None,
        region_mask: Tensor | None = None,
    ) -> MnerOutput:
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
        if labels is not None:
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

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_index: Tensor,
        word_mask: Tensor,
        *,
        case_ids: Tensor | None = None,
        place_ids: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        query_ids: Tensor | None = None,
        query_mask: Tensor | None = None,
        conditions: Any = None,
        pixel_values: Tensor | None = None,
        prompt_ids: Tensor | None = None,
        prompt_mask: Tensor | None = None,
        row_images: Tensor | None = None,
        region_features: Tensor | None = None,
        region_scores: Tensor | None = None,
        region_mask: Tensor | None = None,
        start_labels: Tensor | None = None,
        end_labels: Tensor | None = None,
        match_labels: Tensor | None = None,
        label_mask: Tensor | None = None,
        min_score: float | None = None,
        output_attentions: bool = False,
    ) -> MnerOutput:
        """Score spans, with a loss when given labels. Given `pixel_values`, also run the grounder's image pass.

        With `min_score`, spans whose start and end already rule that score out are not matched, and score 0.
        Their count is read on the host, so leave it unset on a GPU.
        """
        text = {"input_ids": input_ids, "attention_mask": attention_mask, "word_index": word_index}
        optional = {"case_ids": case_ids, "token_type_ids": token_type_ids, "place_ids": place_ids}
        text |= {name: tensor for name, tensor in optional.items() if tensor is not None}
        if conditions is None and query_ids is not None and query_mask is not None:
            conditions = self.query_conditions(query_ids, query_mask)
        labels = None
        if start_labels is not None and end_labels is not None and match_labels is not None:
            known = word_mask[:, None].expand_as(start_labels) if label_mask is None else label_mask
            labels = Labels(start_labels, end_labels, match_labels, known)

        regions: Any = {"region_features": region_features, "region_scores": region_scores, "region_mask": region_mask}
        maps = None
        if pixel_values is not None:
            if self.grounder is None:
                raise ValueError("this model has no grounder, so it takes no pixel_values")
            with torch.no_grad():
                pixel_values = pixel_values.to(self.grounder.dtype)
                maps = self.grounder.encode_images(pixel_values)
                if self.config.fusion and prompt_ids is not None and prompt_mask is not None and row_images is not None:
                    regions = self._regions_of_rows(pixel_values, maps, prompt_ids, prompt_mask, row_images)
        if self.is_open:
            output = self._read_open(text, word_mask, conditions, labels)
        else:
            output = self._read_fixed(text, word_mask, conditions, labels, min_score, output_attentions, **regions)
        return output if maps is None else MnerOutput(**output, image_maps=tuple(maps))
