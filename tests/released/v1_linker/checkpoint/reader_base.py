"""What a reader returns, and the parts that both readers have."""

from typing import NamedTuple

from torch import Tensor, nn

from .configuration_mner import MnerConfig
from .region_gate import RegionGate
from .span_heads import MatchHead


class Reading(NamedTuple):
    start_logits: Tensor  # [B,T,N]
    end_logits: Tensor  # [B,T,N]
    start_states: Tensor  # [B,T,N,d], for the match head
    end_states: Tensor  # [B,T,N,d]
    existence_logits: Tensor | None = None  # [B,T]
    type_attention: Tensor | None = None  # [B,T,T]


class Reader(nn.Module):
    """Subclasses map rows [B,T,1+N,d] and a word mask [B,N] to a `Reading`."""

    def __init__(self, config: MnerConfig) -> None:
        super().__init__()
        self.gate = RegionGate(config.reader_size, config.region_size, config.dropout) if config.fusion else None
        self.match = MatchHead(config)
