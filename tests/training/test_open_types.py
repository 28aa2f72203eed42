import random

import pytest
import torch

from mner.data.corpora.rows import text_row
from mner.data.corpora.topic_sheets import read_topics
from mner.training.open_types.label_wording import Wording
from mner.training.open_types.open_batches import OpenBatch, OpenCollator, open_batches, open_examples
from support import tiny
from support.batches import names

ROW = text_row("1", "Bo visits Oslo", [(0, 2, "Athlete")]) | {"marked_types": ["Athlete", "Politician"]}


@pytest.fixture(scope="module")
def wording():
    return Wording()


def test_a_broader_label_fits_and_a_type_that_was_not_asked_is_no_negative(wording):
    ner, labels = tiny.pipeline(reader="open"), ["athlete", "person", "politician", "city", "author"]
    examples = list(open_examples([ROW], ner.processor, wording))
    batch = OpenCollator(ner.processor, wording, 5)([OpenBatch(examples, labels, labels)])
    assert batch["match_labels"][0, :, 0, 0].tolist() == pytest.approx([1, 0.7, 0, 0, 0])
    known = dict(zip(labels, batch["label_mask"][0].tolist(), strict=True))
    assert known["athlete"] == known["politician"] == [True] * 3
    assert known["person"] == known["city"] == [True, False, False] and known["author"] == [False] * 3


def test_the_open_reader_learns_and_the_labels_take_a_gradient(wording):
    ner = tiny.pipeline(reader="open", dropout=0.0)
    rows = [text_row("1", "Bo visits New Delhi", [(0, 2, "person"), (10, 19, "town")])]
    batches = open_batches(list(open_examples(rows, ner.processor, wording)), wording, random.Random(0))
    batches[0].labels = batches[0].queries = ["person", "town"]
    batch, optimizer = OpenCollator(ner.processor, wording, 5)(batches), torch.optim.Adam(ner.model.parameters(), 3e-3)
    for _ in range(80):
        optimizer.zero_grad()
        ner.model(**batch).loss.backward()
        optimizer.step()
    assert ner.model.encoder.get_input_embeddings().weight.grad[tiny.TOKENS.index("town")].any()
    assert names(ner(rows[0]["text"], labels=["town", "person"])) == [("Bo", "person"), ("New Delhi", "town")]


def test_a_sheet_is_read_and_checked(tmp_path):
    (sheet := tmp_path / "a.txt").write_text("## Ports\n- port < place : where ships dock\nTo [Oslo|port] now\n")
    [topic] = read_topics(sheet)
    assert (topic.broader, topic.descriptions) == ({"port": "place"}, {"port": "where ships dock"})
    assert (topic.rows[0]["text"], topic.rows[0]["entities"][0]["end"]) == ("To Oslo now", 7)
    sheet.write_text(sheet.read_text() + "[Bo|sailor]")
    with pytest.raises(ValueError, match="a.txt, line 4: the label 'sailor'"):
        read_topics(sheet)
