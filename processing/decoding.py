"""From scored spans to a post's entities."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from .posts import Post
from .text.windows import Window
from .text.word_tokens import TokenWindow
from .text.words import Words


class WordSpan(NamedTuple):
    first: int
    last: int
    type_id: int  # the type's place in `entity_types`
    score: float


class Span(NamedTuple):
    """Characters [start,end) of a post."""

    start: int
    end: int
    type_id: int
    score: float


def spans_above(scores: Tensor, windows: Sequence[Window], threshold: float) -> Iterator[tuple[int, WordSpan]]:
    """From [B,T,N,W] scores, each row's number and its own spans, in the words of the whole text."""
    passing = scores > threshold
    for (row, type_id, first, width), score in zip(passing.nonzero().tolist(), scores[passing].tolist(), strict=True):
        window = windows[row]
        if window.own_start <= (start := window.start + first) < window.own_end:
            yield row, WordSpan(start, start + width, type_id, score)


def to_characters(
    spans: Iterable[WordSpan], words: Words, post: Post, handles: bool, retweets: bool = True
) -> list[Span]:
    """Drops spans over a link, a blank line or a handle that is off, and widens the rest to the caller's own words."""
    result = []
    for first, last, type_id, score in spans:
        inside = range(first, last + 1)
        if words.touches_url(first, last) or words.breaks_at(first, last):
            continue
        if (not handles and words.handles.intersection(inside)) or (
            not retweets and any(map(words.is_retweeted, inside))
        ):
            continue
        last = words.with_closing_dot(last)
        start, end = words.starts[first], words.ends[last]
        if (edges := post.word_starts) is not None:
            start, end = edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end + 1)] - 1
        result.append(Span(start, end, type_id, score))
    return result


def resolve_overlaps(spans: Iterable[Span], nested: bool) -> list[Span]:
    """In text order. Flat: the best span wins each stretch. Nested: all stay, a repeated one at its best score."""
    ranked = sorted(spans, key=lambda span: (-span.score, span[:3]))
    if nested:
        kept = list({span[:3]: span for span in reversed(ranked)}.values())
    else:
        kept, taken = [], bytearray(max((span.end for span in ranked), default=0))
        for span in ranked:
            if taken.find(1, span.start, span.end) < 0:
                taken[span.start : span.end] = b"\1" * (span.end - span.start)
                kept.append(span)
    return sorted(kept, key=lambda span: (span.start, -span.end, span.type_id))


@dataclass
class Decoder:
    """Gathers the scores of posts' windows, in any order, and turns them into each post's spans."""

    posts: Sequence[Post]
    prepared: Sequence[tuple[Words, list[TokenWindow]]]

    def __post_init__(self) -> None:
        self.rows = [(number, window) for number, (_, windows) in enumerate(self.prepared) for window in windows]
        self.found: list[list[WordSpan]] = [[] for _ in self.posts]

    def add(self, rows: Sequence[int], scores: Tensor, threshold: float) -> None:
        for at, span in spans_above(scores, [self.rows[row][1].window for row in rows], threshold):
            self.found[self.rows[rows[at]][0]].append(span)

    def spans(self, nested: bool, handles: bool, retweets: bool) -> list[list[Span]]:
        return [
            resolve_overlaps(to_characters(spans, words, post, handles, retweets), nested)
            for spans, (words, _), post in zip(self.found, self.prepared, self.posts, strict=True)
        ]
