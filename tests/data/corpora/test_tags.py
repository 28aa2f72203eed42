import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from mner.data.corpora.tags import tags_to_spans

STRETCHES = st.lists(st.tuples(st.sampled_from([None, "PER", "cell-line"]), st.integers(1, 3)))


def prefixes(scheme, length, follows_same_type):
    if scheme == "IOB1":
        return "IB"[follows_same_type] + "I" * (length - 1)
    if scheme == "IOB2":
        return "B" + "I" * (length - 1)
    last, single = {"BIOES": "ES", "BILOU": "LU"}[scheme]
    return single if length == 1 else "B" + "I" * (length - 2) + last


@pytest.mark.parametrize("scheme", ["IOB1", "IOB2", "BIOES", "BILOU"])
@given(STRETCHES)
def test_every_scheme_gives_back_its_spans(scheme, stretches):
    tags, spans = [], []
    for name, length in stretches:
        follows = bool(tags) and tags[-1][2:] == name
        spans += [(len(tags), len(tags) + length, name)] if name else []
        tags += [f"{prefix}-{name}" for prefix in prefixes(scheme, length, follows)] if name else ["O"] * length
    assert tags_to_spans(tags) == spans


@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-C", "I-C"])))
def test_stray_tags_are_read_as_seqeval_reads_them(tags):
    assert tags_to_spans(tags) == [(first, last + 1, name) for name, first, last in get_entities(tags)]


def test_strict_reading_ignores_them():
    assert tags_to_spans(["I-A", "I-A", "B-A", "I-C"], strict=True) == [(2, 3, "A")]
