import pytest

from mner.inference.installed_pipeline import load_pipeline
from mner.processing.labels import MAX_LABELS, as_labels
from support import tiny
from support.batches import about

POST = "Bo visits Oslo"


@pytest.fixture(scope="module")
def open_ner():
    return tiny.pipeline(reader="open", threshold=0.0, nested=True)


def test_a_labels_scores_depend_on_no_other_label(open_ner):
    alone = open_ner(POST, labels=["Town"])
    assert {entity["entity_group"] for entity in alone} == {"Town"}
    open_ner.model.eval()  # forgets the label, so that it is read again beside a longer one
    among = open_ner(POST, labels=["a firm of oslo", "Town", "bank", "Town"], entity_types="Town")
    assert among == about(alone, 1e-6)
    assert open_ner(POST, labels={"Town": "a bank"})[0]["score"] != alone[0]["score"]


def test_each_label_is_encoded_once(open_ner, monkeypatch):
    read, read_labels = [], open_ner.model.eval()._read_labels
    monkeypatch.setattr(
        open_ner.model, "_read_labels", lambda ids, mask: read.append(len(ids)) or read_labels(ids, mask)
    )
    for labels in (["bank", "town"], ["town", "firm"], ["firm"]):
        open_ner(POST, labels=labels)
    assert read == [2, 1]


def test_each_post_may_have_its_own_labels(open_ner):
    found = open_ner([{"text": POST, "labels": ["bank"]}, POST], labels=["town"])
    assert found == [about(open_ner(POST, labels=[name])) for name in ("bank", "town")]


def test_a_pipelines_labels_are_saved_as_its_types(open_ner, tmp_path):
    open_ner.save_pretrained(tmp_path / "any")
    fixed = load_pipeline(str(tmp_path / "any"), labels={"town": "a place", "bank": None})
    fixed.save_pretrained(tmp_path / "two")
    assert load_pipeline(str(tmp_path / "two"))(POST) == about(fixed(POST))


def test_a_labels_words_are_its_visual_prompt_unless_one_is_given():
    labels = as_labels({"Car_Model": "a kind of car", "pet": {"visual_prompt": "a dog"}})
    assert labels == (("Car_Model", "car model: a kind of car", "car model"), ("pet", "pet", "a dog"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([], "1 to 2,000"),
        (["a", " "], "not blank"),
        ({"a": 3}, "the label 'a'"),
        (map(str, range(MAX_LABELS + 1)), "not 2,001"),
    ],
    ids=range(4),
)
def test_bad_labels(open_ner, labels, message):
    with pytest.raises(ValueError, match=message):
        open_ner(POST, labels=labels)


def test_a_fixed_type_model_says_that_it_cannot(ner):
    for post, options in ((POST, {"labels": ["drug"]}), ({"text": POST, "labels": ["drug"]}, {})):
        with pytest.raises(ValueError, match=r"finds only PER, LOC, ORG.*builtin\('open'\)"):
            ner(post, **options)


@pytest.mark.parametrize(("label", "links"), [("URL", 2), ("web_link", 2), ("websites", 2), ("curl", 0)])
def test_a_label_that_asks_for_links_gets_them(open_ner, label, links):
    found = open_ner("See https://a.org/x?y=1, or (www.b.net/z).", labels=[label], threshold=1)
    assert [entity["word"] for entity in found] == ["https://a.org/x?y=1", "www.b.net/z"][:links]
