"""Pads rows, and groups those of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

TOKENS_PER_BATCH = 1024
TOKENS_PER_GPU_BATCH = 16384
# What one more forward call costs, in padded tokens; a batch ends where padding would cost more.
CALL_COST_SHARE = 1 / 16


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows], dtype=torch.long)


def mask_of(rows: Sequence[Sequence[int]]) -> Tensor:
    lengths = torch.tensor([len(row) for row in rows])
    return torch.arange(int(lengths.max())) < lengths[:, None]


def length_batches(
    lengths: Sequence[int], max_rows: int | None, max_tokens: int, max_padding: int | None = None
) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, within a number of rows and of padded tokens."""
    batch: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if batch:
            width = lengths[batch[0]]
            padding += width - lengths[index]
            if (
                len(batch) == max_rows
                or (len(batch) + 1) * width > max_tokens
                or padding > (max_padding or max_tokens * CALL_COST_SHARE)
            ):
                yield batch
                batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch
