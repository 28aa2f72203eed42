from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mner.processing.text.old_splitter import split_tokens
from mner.processing.text.words import case_of

AWKWARD = [
    "@",
    "#",
    " ",
    "\r\n",
    "\u200b",
    "\u200d",
    "\ufe0f",
    "e\u0301",
    "👩",
    "&amp;",
    "http://t.co/x",
    "Ab",
    "北",
    "'",
]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD)).map("".join)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#NBA's best!", "# NBA ' s best !"),
        ("# NBA ' s best !", "# NBA ' s best !"),
        ("@NASA_JPL: St. Louis", "@ NASA_JPL : St . Louis"),
        ("AT&amp;T", "AT & T"),
        ("see https://t.co/a?b=1 now www.example.org/x", "see now"),
        ("Parishttp://t.co/x", "Paris"),
        ("北京大学abc", "北 京 大 学 abc"),
        ("Zoe\u0308\t\x00👩\u200d🚀Bo", "Zoe\u0308 👩\u200d🚀 Bo"),
        ("a \u200b \ufe0f b", "a b"),
    ],
)
def test_splits(text, words):
    assert split_tokens(text).words == words.split(" ")


def test_links_are_read_when_asked():
    assert split_tokens("go http://t.co/x", keep_urls=True).words == ["go", "http://t.co/x"]


def test_a_leading_marker_stays_outside_a_span():
    words = split_tokens("hi @Ada Quill")
    assert (words.covering(3, 13), words.handles) == ((2, 3), {2})
    assert (words.is_aligned(4, 7), words.is_aligned(5, 7), words.covering(2, 3)) == (True, False, None)


def test_cases():
    assert [case_of(word) for word in ("1", "a", "Ab", "AB", "aB")] == [0, 1, 2, 3, 4]


@given(TEXTS, st.booleans())
def test_words_are_ordered_slices_without_outer_space(text, keep_urls):
    words = split_tokens(text, keep_urls)
    places = list(zip(words.starts, words.ends, strict=True))
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(places))
    for word, (start, end) in zip(words.words, places, strict=True):
        assert text[start:end] == text[start:end].strip() != ""
        assert word == text[start:end] or text[start] == "&"


@given(TEXTS)
def test_no_letter_or_digit_is_lost(text):
    words = split_tokens(text, keep_urls=True)
    covered = {at for start, end in zip(words.starts, words.ends, strict=True) for at in range(start, end)}
    assert {at for at, character in enumerate(text) if character.isalnum()} <= covered


@given(TEXTS)
def test_a_link_at_the_end_changes_no_word(text):
    assert split_tokens(text + " https://t.co/AbC").words == split_tokens(text).words
