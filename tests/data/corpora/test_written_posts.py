import pytest

from mner.data.corpora.catalog import load_corpus
from mner.data.corpora.marked_lines import marked_row
from mner.data.corpora.written_posts import TYPES


def test_marks_become_offsets_and_a_bar_outside_them_is_text():
    row = marked_row("a.txt, line 1", "[Bo|PER] opens #[Tarnfest|MISC] | [The Bugle|ORG]", TYPES)
    assert row["text"] == "Bo opens #Tarnfest | The Bugle"
    spans = [(one["start"], one["end"], one["type"]) for one in row["entities"]]
    assert spans == [(0, 2, "PER"), (10, 18, "MISC"), (21, 30, "ORG")]


@pytest.mark.parametrize("line", ["[Bo|PER opens", "Bo|PER] opens", "[Bo] opens", "[[Bo|PER] Hall|LOC]"])
def test_a_broken_mark_is_refused_with_its_place(line):
    with pytest.raises(ValueError, match="a.txt, line 7: a bracket"):
        marked_row("a.txt, line 7", line, TYPES)


def test_the_package_holds_the_corpus_and_no_post_twice(tmp_path):
    corpus = load_corpus("posts_written", tmp_path)
    rows = corpus.rows("train") + corpus.rows("dev")
    assert len({row["text"] for row in rows}) == len(rows) > 20_000
    assert {one["type"] for row in rows for one in row["entities"]} == set(TYPES)
