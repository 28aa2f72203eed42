import json
import multiprocessing
import pickle
import shutil

import pytest
import spacy

from mner.processing.entities import Box, Entity, Sighting
from mner.processing.media.images import read_bytes
from support import tiny
from support.corpora import picture
from support.http_server import png
from support.pictured import NAME, find_a_name_in_every_picture
from support.processes import python

TEXT = "Ada Quill visits Oslo today"


@pytest.fixture
def make(checkpoint):
    def make(**config):
        nlp = spacy.blank("xx")
        nlp.add_pipe("mner", config={"model": checkpoint, "device": "cpu", "box_threshold": 0.0} | config)
        return nlp

    return make


def listed(spans):
    return [(span.text, span.label_) for span in spans]


def test_entities_and_their_boxes(make, ner):
    nlp = make()
    doc = nlp.make_doc(TEXT)
    doc._.image = picture()
    expected = ner(TEXT, image=picture())
    assert listed(nlp(doc).ents) == [("Ada Quill", "PER"), ("Oslo", "LOC")]
    for span, entity in zip(doc.ents, expected, strict=True):
        assert (span._.box, span._.box_cue, span._.image_index) == (
            entity["box"],
            entity["box_cue"],
            entity["image_index"],
        )
        assert (span._.score, span._.box_score) == pytest.approx((entity["score"], entity["box_score"]), abs=1e-4)
    assert doc.ents[0]._.box is not None and nlp(TEXT).ents[0]._.box is None


def test_source_and_sightings_survive_serialising(make):
    seen = [Sighting(Box(0, 0, 4, 4), 0.75, "text", 0), Sighting(Box(1, 1, 2, 2), 0.5, "logo", 1)]
    nlp, entity = make(), Entity("LOC", "Oslo", 17, 21, 0.5, tuple(seen)).as_dict()
    nlp.get_pipe("mner")._ner = lambda posts, **_: [[entity]]
    [span] = nlp.make_doc("").from_bytes(nlp(TEXT).to_bytes()).ents
    assert (span._.source, list(span._.sightings)) == ("text", entity["sightings"])


def test_picture_names_are_on_the_doc(make, monkeypatch):
    find_a_name_in_every_picture(monkeypatch)
    for nlp, text, ents in ((make(picture_names=True), TEXT, 2), (make(), "", 0)):
        doc = nlp.make_doc(text)
        doc._.image = png(picture())
        doc = nlp.make_doc("").from_bytes(nlp(doc).to_bytes())
        assert (len(doc.ents), json.loads(json.dumps(doc._.picture_names))) == (ents, [NAME.as_dict()])


@pytest.mark.parametrize("is_file", [True, False])
def test_a_catalogue_gives_kb_ids_and_is_saved_with_its_examples(make, tmp_path, is_file):
    def ids(nlp):
        return [span.kb_id_ for span in nlp(TEXT).ents]

    (folder := tmp_path / "clients").mkdir()
    (folder / "logo.png").write_bytes(logo := png(picture()))
    (folder / "list.csv").write_text("id,name,type,examples\n$3,Oslo,LOC,\n,Acme,ORG,logo.png\n")
    entries = [{"id": "$3", "name": "Oslo", "type": "LOC"}, {"name": "Acme", "examples": [str(folder / "logo.png")]}]
    nlp = make(catalogue=str(folder / "list.csv") if is_file else entries)
    assert ids(nlp) == ["", "$3"]
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(folder)
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    worker = pickle.loads(pickle.dumps(loaded.get_pipe("mner")))
    assert ids(loaded) == ids(lambda text: worker(loaded.make_doc(text))) == ["", "$3"]
    assert list(map(read_bytes, worker.options["catalogue"][1]["examples"])) == [logo]
    assert ids(spacy.load(tmp_path / "saved", config={"components.mner.catalogue": ["Oslo"]})) == ["", "Oslo"]


FORKING = """
import multiprocessing, sys, pytest, spacy, torch
multiprocessing.set_start_method("fork")
torch.set_num_threads(2)
torch.ones(1000, 1000).exp()  # starts the threads that a forked process would wait for
import mner
nlp = spacy.blank("xx")
nlp.add_pipe("mner", config={"model": sys.argv[1], "device": "cpu"})
texts = ["Ada Quill visits Oslo today", "Bo visits Lima today"] * 2
found = [[span.text for span in doc.ents] for doc in nlp.pipe(texts, n_process=2, batch_size=1)]
assert found == [["Ada Quill", "Oslo"], ["Bo", "Lima"]] * 2
nlp(texts[0])  # loads the model in this process
with pytest.raises(ValueError, match="set_start_method"):
    list(nlp.pipe(texts, n_process=2, batch_size=1))
"""


@pytest.mark.slow
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system does not fork")
def test_forked_workers_load_their_own_model_and_refuse_their_parents(checkpoint):
    python("-c", FORKING, checkpoint)


def test_pipe_tags_in_batches(make, monkeypatch):
    nlp, calls = make(), []
    component = nlp.get_pipe("mner")
    tag = component.ner.tag
    monkeypatch.setattr(component.ner, "tag", lambda posts, *rest: calls.append(len(posts)) or tag(posts, *rest))
    docs = list(nlp.pipe([TEXT, "", "Bo visits Lima today", " ", TEXT], batch_size=3))
    assert ([len(doc.ents) for doc in docs], calls) == ([2, 0, 2, 0, 2], [3, 2])


@pytest.mark.parametrize(
    ("config", "ents", "group"),
    [
        ({}, [("Bank of Oslo", "ORG"), ("Bo", "MINE")], []),
        ({"overwrite_ents": True}, [("Bank of Oslo", "ORG"), ("Bo", "PER"), ("@Acme", "ORG")], []),
        (
            {"spans_key": "sc"},
            [("Bo", "MINE")],
            [("Bank of Oslo", "ORG"), ("Oslo", "LOC"), ("Bo", "PER"), ("@Acme", "ORG")],
        ),
    ],
)
def test_nested_entities_earlier_ones_and_parts_of_tokens(make, config, ents, group):
    nlp = make(**config)
    found = [(0, 12, "ORG"), (8, 12, "LOC"), (13, 15, "PER"), (17, 21, "ORG")][: 4 if config else 3]
    entities = [{"start": start, "end": end, "entity_group": name, "score": 0.9} for start, end, name in found]
    nlp.get_pipe("mner")._ner = lambda posts, **_: [entities]
    doc = nlp.make_doc("Bank of Oslo Bo @Acme")
    doc.ents = [doc.char_span(13, 15, "MINE")]
    assert (listed(nlp(doc).ents), listed(doc.spans.get("sc", []))) == (ents, group)


def test_a_saved_pipeline_needs_nothing_else(make, tmp_path):
    tiny.pipeline(reader="open").save_pretrained(tmp_path / "model")
    nlp = make(model=str(tmp_path / "model"), labels={"U.S. town": "a town", "drug": "a $5 pill"}, threshold=0.0)
    expected = listed(nlp(TEXT).ents)
    assert expected and {label for _, label in expected} <= {"U.S. town", "drug"}
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    assert listed(loaded(TEXT).ents) == expected
    assert listed(pickle.loads(pickle.dumps(loaded.get_pipe("mner")))(loaded.make_doc(TEXT)).ents) == expected
    overridden = spacy.load(tmp_path / "saved", config={"components": {"mner": {"threshold": 1.0}}})
    assert overridden(TEXT).ents == ()


def test_labels_choose_the_open_model(make):
    assert make(model="base", labels=["drug"]).get_pipe("mner").model == "open"


@pytest.mark.slow
def test_the_entry_point_imports_nothing_heavy():
    python(
        "-c",
        "import sys; sys.modules.update(mner=None, transformers=None, torch=None); "
        "import spacy; spacy.blank('xx').add_pipe('mner')",
    )
