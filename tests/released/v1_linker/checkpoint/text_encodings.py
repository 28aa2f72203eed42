"""The two ways to turn a post and the type queries into one sequence of word states per type."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel

from .configuration_mner import MnerConfig
from .layers import ZeroEmbedding, masked_softmax

FULL_ATTENTION = ("bert", "roberta", "xlm-roberta", "distilbert")
NUM_CASES = 5  # see `case_of` in words.py
NUM_PLACES = 16  # see `WordTokens`
PLACE_GAIN = 4  # lets the embedding grow from zero to the size of a state within a short run


class QueryStates(NamedTuple):
    """The encoder's reading of the T queries, of Q tokens each."""

    states: Tensor  # [T,Q,hidden]
    mask: Tensor  # [T,Q]


class QueryConditions(NamedTuple):
    """All that `QueryConditioning` needs from the queries; it does not depend on the post."""

    scale: Tensor  # [T,1,d]
    keys: Tensor  # [T,Q,d]
    values: Tensor  # [T,Q,d]
    mask: Tensor  # [T,1,Q]


class QueryConditioning(nn.Module):
    """Makes one copy of the word states per type, each shaped by that type's query."""

    def __init__(self, hidden_size: int, size: int, dropout: float) -> None:
        super().__init__()
        self.scale = nn.Linear(hidden_size, size)
        self.key = nn.Linear(hidden_size, size)
        self.value = nn.Linear(hidden_size, size)
        self.query = nn.Linear(size, size)
        self.norm = nn.LayerNorm(size)
        self.feed_forward = nn.Sequential(nn.Linear(size, size), nn.GELU(), nn.Dropout(dropout), nn.Linear(size, size))
        self.output_norm = nn.LayerNorm(size)

    def prepare(self, queries: QueryStates) -> QueryConditions:
        weights = queries.mask[..., None].to(queries.states.dtype)
        means = (queries.states * weights).sum(1) / weights.sum(1)  # [T,hidden]
        # Queries resemble each other, so only what sets a type apart from the others is kept.
        centre = means.mean(0)
        distinct = F.layer_norm(means - centre, centre.shape)
        tokens = F.layer_norm(queries.states - centre, centre.shape)
        scale = 1 + self.scale(distinct)[:, None]
        return QueryConditions(scale, self.key(tokens), self.value(tokens), queries.mask[:, None].bool())

    def forward(self, rows: Tensor, conditions: QueryConditions) -> Tensor:
        """[B,N,d] -> [B,T,N,d]"""
        scores = torch.einsum("bnd,tqd->btnq", self.query(rows), conditions.keys) * rows.shape[-1] ** -0.5
        attended = torch.einsum("btnq,tqd->btnd", masked_softmax(scores, conditions.mask), conditions.values)
        states = self.norm(rows[:, None] * conditions.scale + attended)
        return self.output_norm(states + self.feed_forward(states))


class Encoding(nn.Module):
    """Returns [B,T,1+N,d]: for each type the summary row (the papers' H_0), then one row a word."""

    def __init__(self, config: MnerConfig, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.hidden_size = encoder.config.hidden_size
        embedding_size = encoder.get_input_embeddings().embedding_dim
        self.case = ZeroEmbedding(NUM_CASES, embedding_size) if config.case_embedding else None
        self.place = ZeroEmbedding(NUM_PLACES, self.hidden_size) if config.place_embedding else None
        self.has_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
        self.dropout = nn.Dropout(config.dropout)

    def read_words(self, encoder: PreTrainedModel, text: dict[str, Tensor]) -> Tensor:
        """One encoder pass over [R,L] tokens; keeps the first token, and each word's first token: [R,1+N,hidden]."""
        mask = text["attention_mask"]
        if encoder.config.model_type in FULL_ATTENTION and encoder.config._attn_implementation == "sdpa":
            mask = mask[
                :, None, None
            ].bool()  # given a plain mask, transformers reads it on the host to look for padding
        inputs = {"attention_mask": mask}
        if self.case is None:
            inputs["input_ids"] = text["input_ids"]
        else:
            inputs["inputs_embeds"] = encoder.get_input_embeddings()(text["input_ids"]) + self.case(text["case_ids"])
        if self.has_segments and "token_type_ids" in text:
            inputs["token_type_ids"] = text["token_type_ids"]
        hidden = encoder(**inputs).last_hidden_state
        rows = hidden.gather(1, F.pad(text["word_index"], (1, 0))[..., None].expand(-1, -1, self.hidden_size))
        # Characters that share a token share its state, and only their place in it tells them apart.
        return rows if self.place is None else rows + PLACE_GAIN * self.place(F.pad(text["place_ids"], (1, 0)))


class JointEncoding(Encoding):
    """As published: `[CLS] query [SEP] text [SEP]`, one encoder pass per type. Inputs are [B,T,...]."""

    def __init__(self, config: MnerConfig, encoder: PreTrainedModel) -> None:
        super().__init__(config, encoder)
        keeps_size = config.reader_size == self.hidden_size
        self.projection = nn.Identity() if keeps_size else nn.Linear(self.hidden_size, config.reader_size)

    def forward(self, encoder: PreTrainedModel, text: dict[str, Tensor], conditions: None = None) -> Tensor:
        rows = self.read_words(encoder, {name: tensor.flatten(0, 1) for name, tensor in text.items()})
        return self.dropout(self.projection(rows)).unflatten(0, text["input_ids"].shape[:2])


class SharedEncoding(Encoding):
    """One encoder pass for all types, joined with the queries by a light layer. Inputs are [B,...]."""

    def __init__(self, config: MnerConfig, encoder: PreTrainedModel) -> None:
        super().__init__(config, encoder)
        self.projection = nn.Linear(self.hidden_size, config.reader_size)
        self.projection_norm = nn.LayerNorm(config.reader_size)
        self.conditioning = QueryConditioning(self.hidden_size, config.reader_size, config.dropout)

    def forward(self, encoder: PreTrainedModel, text: dict[str, Tensor], conditions: QueryConditions) -> Tensor:
        rows = self.projection_norm(self.projection(self.dropout(self.read_words(encoder, text))))
        return self.conditioning(rows, conditions)


class OpenEncoding(Encoding):
    """One encoder pass for the post, and one for each label alone. Returns [B,N,hidden]."""

    def read_labels(self, encoder: PreTrainedModel, ids: Tensor, mask: Tensor) -> Tensor:
        """[T,Q] -> [T,hidden]"""
        states = encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        return F.layer_norm((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True), (self.hidden_size,))

    def forward(self, encoder: PreTrainedModel, text: dict[str, Tensor]) -> Tensor:
        return self.dropout(F.layer_norm(self.read_words(encoder, text)[:, 1:], (self.hidden_size,)))


ENCODINGS = {"shared": SharedEncoding, "joint": JointEncoding}
