import pytest

from mner.evaluation.picture_name_metrics import picture_name_scores, watch_list_scores
from mner.training.readers.picture_text import spans_of


def labelled(word, cue="text", kind="ORG"):
    return {"word": word, "cue": cue, "type": kind, "boxes": [[0, 0, 1, 1]]}


def found(word, cue="text"):
    return {"word": word, "box_cue": cue, "source": "picture", "score": 0.8}


def test_picture_names_follow_their_definition():
    row = {"text": "happy #OsloDays", "unmentioned": [labelled("Acme Bank"), labelled("Bolt", "logo")]}
    # A slip is right; the same name again does not count; nor does one of the text; "AP" is not in "happy".
    scores = picture_name_scores([row], [[found("ACME BAMK"), found("acme-bamk"), found("Oslo"), found("AP", "logo")]])
    assert (scores["precision"], scores["recall"]) == (50, 50)
    assert (scores["by_cue"]["text"]["f1"], scores["by_cue"]["logo"]["f1"]) == (100, 0)


def test_a_watch_list_follows_its_definition():
    named = {"start": 0, "end": 4, "boxes": [[0, 0, 1, 1]]}
    rows = [
        {"text": "", "entities": [], "unmentioned": [labelled("Acme"), labelled("Bolt"), labelled("Oslo", kind="LOC")]},
        {"text": "Acme", "entities": [named], "unmentioned": [labelled("Bolt Air")]},
        {"text": "", "entities": [], "unmentioned": []},
    ]
    scores = watch_list_scores(rows, [["Acme"], ["Acme", "Bolt"], ["Bolt"]])
    assert (scores["precision"], scores["recall"], scores["names"]) == (pytest.approx(200 / 3), 50, 3)


def test_labels_are_laid_on_words_as_the_ocr_spells_them():
    text = "ACME BAMK: ask QUILL, not Bolton"
    spans = spans_of(text, [("Acme Bank", "ORG"), ("Ada Quill", "PER"), ("Oslo", "LOC")])
    assert [(text[start:end], kind) for start, end, kind in spans] == [("ACME BAMK", "ORG"), ("QUILL", "PER")]
