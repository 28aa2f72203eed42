from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from mner.processing.text.old_splitter import split_tokens
from mner.processing.text.word_tokens import WordTokenizer
from mner.processing.text.words import split_words
from support import tiny

PARTS = [
    "\n",
    "\r\n",
    " ",
    "&eacute;",
    "&#x27;",
    "&amp;",
    "&x;",
    "e\u0301",
    "Ab",
    "北",
    "서",
    "ー",
    "U.S.",
    "@",
    "\ud83d",
]


@pytest.fixture(scope="module")
def spans():
    ner = tiny.pipeline(running_text=True, place_embedding=True, threshold=0.0, nested=True, max_length=24)
    return lambda text: [entity["word"] for entity in ner(text, entity_types="PER")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Starting:\nSalah\r\n\r\nMane\n", "Starting : \n Salah \n Mane"),
        ("Shaquille O&#x27;Neal, Pel&eacute; &notebook;", "Shaquille O ' Neal , Pelé & notebook ;"),
        (normalize("NFD", "Zoë 서울"), "Zoë 서 울"),
        ("ソニーXperia", "ソ ニ ー Xperia"),
        ("OBAMA VISITS @paris NOW", "Obama Visits @ Paris Now"),
        ("NASA UK", "NASA UK"),
        ("𝗔𝗱𝗮 in Ｏｓｌｏ ⓑⓨ 𝟐, x² ™", "Ada in Oslo by 2 , x² ™"),
    ],
)
def test_splits(text, words):
    assert split_words(text).words == words.split(" ")


def test_a_released_checkpoint_splits_as_before():
    assert split_tokens("서울에서\nA B C").words == ["서울에서", "A", "B", "C"]


def test_no_entity_crosses_a_blank_line_or_ends_on_a_break(spans):
    assert set(spans("Bo\nDov\n \nOslo")) == {"Bo", "Bo\nDov", "Dov", "Oslo"}


def test_initials_keep_their_last_dot_and_offsets_index_the_callers_text(spans):
    assert "U.S." in spans("the U.S. economy") and "U.S" not in spans("the U.S. economy")
    assert spans("Pel&eacute;") == ["Pel&eacute;"] and spans("𝐵𝑜") == ["𝐵𝑜"]


def unigram_tokenizer(pieces):
    core = Tokenizer(models.Unigram([("<unk>", 0), ("</s>", 0), *((piece, -1) for piece in ["▁", *pieces])], unk_id=0))
    core.pre_tokenizer = pre_tokenizers.Metaspace()
    return PreTrainedTokenizerFast(tokenizer_object=core, unk_token="<unk>", sep_token="</s>")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("从南京", ["从", "南京", None]),
        ("南京へ", ["南京", None, "へ"]),
        ("从广州", ["从广州", None, None]),
        ("到南京", ["到南京", None, None]),
    ],
)
def test_a_listed_particle_is_parted_from_a_name_that_has_a_token_of_its_own(text, tokens):
    tokenizer = unigram_tokenizer(["从", "到", "へ", "南京", "从南京", "到南京", "南京へ", "从广州"])
    [words] = WordTokenizer(tokenizer, {"leading": "从", "trailing": "へ"})([split_words(text)])
    assert [tokenizer.convert_ids_to_tokens(word.ids[0]) if word.ids else None for word in words] == tokens


def test_a_script_without_spaces_is_tokenised_as_running_text():
    tokenizer = unigram_tokenizer(["▁서울", "에서", "北京", "大"])
    [words] = WordTokenizer(tokenizer)([split_words("서울에서 北京大\n北京")])
    tokens = [tokenizer.convert_ids_to_tokens(word.ids) for word in words]
    assert tokens == [["▁서울"], [], ["에서"], [], ["北京"], [], ["大"], ["</s>"], ["北京"], []]
    assert [word.place for word in words[4:7]] == [1, 4, 0]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
def test_every_span_is_a_trimmed_slice(spans, text):
    assert all(word and word == word.strip() and word in text for word in spans(text))
