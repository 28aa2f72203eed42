from hypothesis import given
from hypothesis import strategies as st

from mner.processing.batching import length_batches
from mner.processing.text.windows import split_windows
from support import tiny


@given(st.lists(st.integers(1, 16), max_size=200), st.integers(16, 80), st.integers(0, 20))
def test_windows_fit_and_own_each_word_once(counts, budget, margin):
    windows = split_windows(counts, budget, margin)
    assert [at for window in windows for at in range(window.own_start, window.own_end)] == list(range(len(counts)))
    for window in windows:
        assert window.start <= window.own_start < window.own_end <= window.end
        assert sum(counts[window.start : window.end]) <= budget


@given(st.lists(st.integers(1, 3), min_size=200, max_size=400))
def test_a_span_within_the_margin_is_whole_in_its_window(counts):
    assert all(window.end >= min(len(counts), window.own_end + 16) for window in split_windows(counts, 254, 16))


@given(st.lists(st.integers(1, 300)), st.none() | st.integers(1, 9))
def test_batches_hold_each_row_once_within_their_budget(lengths, rows):
    batches = list(length_batches(lengths, rows, 512))
    assert sorted(at for batch in batches for at in batch) == list(range(len(lengths)))
    assert all(
        len(batch) * max(lengths[at] for at in batch) <= 512 and len(batch) <= (rows or 512) for batch in batches
    )


def test_joint_inputs_are_the_tokenizers_own_pairs():
    processor = tiny.pipeline(encoding="joint").processor
    batch = processor("Bo visits Oslo")
    for at, query in enumerate(processor.queries):
        pair = processor.tokenizer(query, "Bo visits Oslo", return_token_type_ids=True)
        for name in ("input_ids", "token_type_ids"):
            assert batch[name][0, at, : len(pair[name])].tolist() == pair[name]
        assert processor.tokenizer.decode(batch["input_ids"][0, at, batch["word_index"][0, at]]) == "bo visits oslo"
