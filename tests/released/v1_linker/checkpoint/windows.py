"""Cuts a long text into overlapping windows that fit the encoder."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Window(NamedTuple):
    """Words [start,end) are read. The window answers for the spans that start in [own_start,own_end)."""

    start: int
    end: int
    own_start: int
    own_end: int


def split_windows(token_counts: Sequence[int], budget: int, margin: int) -> list[Window]:
    """Windows of at most `budget` tokens, whose own parts tile the text.

    Neighbours share up to twice `margin` words, so a span that long is whole in the window that owns it.
    """
    totals = [0, *accumulate(token_counts)]
    windows: list[Window] = []
    start = own_start = 0
    while own_start < len(token_counts):
        end = max(bisect_right(totals, totals[start] + budget) - 1, start + 1)
        if end <= own_start:  # long words left no room for the context on the left
            start += 1
            continue
        edge = 0 if end == len(token_counts) else min(margin, (end - own_start) // 3)
        windows.append(Window(start, end, own_start, end - edge))
        own_start = end - edge
        start = own_start - edge
    return windows
