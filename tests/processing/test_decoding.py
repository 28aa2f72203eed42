from itertools import pairwise

import torch
from hypothesis import given
from hypothesis import strategies as st

from mner.processing.decoding import Span, WordSpan, resolve_overlaps, spans_above, to_characters
from mner.processing.posts import as_post
from mner.processing.text.windows import Window
from mner.processing.text.words import split_words

SPANS = st.lists(
    st.builds(
        lambda start, length, kind, score: Span(start, start + length, kind, score),
        *(st.integers(0, 30), st.integers(1, 6), st.integers(0, 2), st.floats(0.1, 1)),
    )
)


@given(SPANS)
def test_flat_spans_never_overlap_and_only_lose_to_better_ones(spans):
    kept = resolve_overlaps(spans, nested=False)
    assert all(earlier.end <= later.start for earlier, later in pairwise(kept))
    assert kept == resolve_overlaps(spans[::-1], nested=False)
    for span in spans:
        assert any(k.start < span.end and span.start < k.end and k.score >= span.score for k in kept)


@given(SPANS)
def test_nested_spans_all_stay_once(spans):
    kept = resolve_overlaps(spans, nested=True)
    assert sorted(span[:3] for span in kept) == sorted({span[:3] for span in spans})
    assert [span.start for span in kept] == sorted(span.start for span in kept)


def test_a_window_answers_only_for_its_own_words():
    scores = torch.zeros(1, 1, 6, 2)
    scores[0, 0, [0, 2, 5], [0, 1, 0]] = 0.75
    assert list(spans_above(scores, [Window(10, 16, 11, 15)], 0.5)) == [(0, WordSpan(12, 13, 0, 0.75))]


def surfaces(given_post, ranges, handles=True):
    post = as_post(given_post)
    spans = to_characters([WordSpan(*pair, 0, 1.0) for pair in ranges], split_words(post.text), post, handles)
    return [post.text[span.start : span.end] for span in spans]


def test_links_and_handles_bound_spans():
    assert surfaces("Ada http://t.co/x Quill", [(0, 1), (1, 1)]) == ["Quill"]
    assert surfaces("@ada met Bo", [(1, 1), (3, 3)]) == ["ada", "Bo"]
    assert surfaces("@ada met Bo", [(1, 1), (3, 3)], handles=False) == ["Bo"]


def test_split_words_get_whole_words():
    assert surfaces({"words": ["go", "#Riga's", "!"]}, [(2, 2)]) == ["#Riga's"]
