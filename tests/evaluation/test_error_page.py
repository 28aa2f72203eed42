import re

from mner.data.corpora.rows import text_row
from mner.evaluation.analysis import errors_of
from mner.evaluation.error_page import write_error_page
from support.corpora import picture


def test_misses_and_false_hits_are_drawn_on_their_posts(tmp_path):
    picture().save(tmp_path / "a.png")
    wrong = text_row("a, line 1", "Ada Quill <i>saw</i> Oslo and Bo", [(0, 9, "PER"), (21, 25, "LOC"), (30, 32, "PER")])
    rows = [text_row("a, line 2", "Dov", []), wrong | {"image": {"bytes": None, "path": str(tmp_path / "a.png")}}]
    guesses = text_row("", wrong["text"], [(4, 9, "PER"), (10, 20, "<s>"), (30, 32, "PER")])["entities"]
    write_error_page(tmp_path / "errors.html", rows, list(errors_of(wrong, guesses)))
    page = (tmp_path / "errors.html").read_text()
    assert "1 of 2 posts have errors: 1 missed, 1 false hits, 1 wrong edges, 0 wrong types." in page
    assert re.findall(r'<mark class="([a-z ]+)">([^<]*)', page.partition("<article>")[2]) == [
        ("gold", "Ada "),
        ("gold predicted", "Quill"),
        ("predicted", "&lt;i&gt;saw&lt;/i&gt;"),
        ("gold", "Oslo"),
        ("right", "Bo"),
    ]
    assert "<s>" not in page and "Dov" not in page and page.count("<img") == 1
