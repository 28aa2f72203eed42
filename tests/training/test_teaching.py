import pytest

from mner.data.corpora.catalog import load_corpus
from mner.data.corpora.rows import text_row
from mner.training.readers.teaching import ENOUGH_SIGHTINGS, Teacher, most_instructive, taught_rows
from mner.training.recipe import load_recipe
from support.corpora import write_json_lines


def test_sentences_with_new_names_come_first():
    dull = ["we saw it all over again today", "we sat in the sun all day @ Lima Beach", "we saw all of the old Oslo…"]
    same, new = ["we went back to see Bo once more"] * (ENOUGH_SIGHTINGS + 1), "and then at last we met Cyra there"
    ranked = most_instructive([text_row("", text, []) for text in [*dull, *same, new]])
    assert [row["text"] for row in ranked] == [*same[1:], new, *dull, same[0]]


@pytest.mark.slow
def test_the_teacher_labels_each_post_once_and_no_test_post(checkpoint, twitter, tmp_path, monkeypatch):
    corpus = load_corpus("twitter2017", twitter)
    copy = "@user " + corpus.rows("test")[0]["text"].upper()
    records = [{"text": text} for text in (copy, "today Bo visits Lima")]
    write_json_lines(tmp_path / "social/tweets_unlabelled/train.jsonl", records)
    recipe = load_recipe("twitter2017", {"teacher": checkpoint, "data_dir": tmp_path, "cache_dir": tmp_path / "cache"})
    [(_, [row])] = taught_rows(recipe, [corpus], None)
    assert {"start": 16, "end": 20, "type": "LOC"} in row["entities"]
    monkeypatch.setattr(Teacher, "ner", None)
    assert [rows for _, rows in taught_rows(recipe, [corpus], None)] == [[row]]
