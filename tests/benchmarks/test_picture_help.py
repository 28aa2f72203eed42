import shutil

import pytest

from mner.benchmarks import picture_help as experiment
from mner.data.corpora.catalog import load_corpus
from mner.inference.installed_pipeline import load_pipeline
from support import tiny
from support.batches import about
from support.boxed import write_boxed_posts


@pytest.mark.parametrize("case_embedding", [False, True])
def test_a_frozen_encoder_gives_the_same_states_and_reads_a_text_once(case_embedding):
    ner, read = tiny.pipeline(threshold=0.0, case_embedding=case_embedding), []
    expected = ner(["Bo visits Oslo", "Bo"])
    experiment._freeze(ner.model.encoder)
    ner.model.encoder.embeddings.register_forward_hook(lambda _, __, states: read.append(len(states)))
    assert [ner("Bo"), *ner(["Bo visits Oslo", "Bo"])] == list(map(about, [expected[1], *expected])) and read == [1, 1]


@pytest.mark.slow
def test_every_form_is_trained_and_scored(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "load_pipeline", lambda _, **options: load_pipeline(checkpoint, **options))
    monkeypatch.setitem(experiment.SETTINGS, "num_train_epochs", 12)
    folder = write_boxed_posts(tmp_path / "posts")
    shutil.copy(folder / "dev.jsonl", folder / "test.jsonl")
    result = experiment.picture_help(load_corpus("own", folder), checkpoint, "torch", 6, 1, str(tmp_path / "cache"))
    assert list(result["forms"]) == list(experiment.FORMS)
    assert all(own["test_f1"]["mean"] == own["dev_f1"]["mean"] > 0 for own in result["forms"].values())
