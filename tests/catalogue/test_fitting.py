import json
import runpy

import pytest

from mner.catalogue.fitted_weights import WEIGHTS
from mner.evaluation.catalogue_scoring import read_linking, score_listed_names
from mner.training import catalogue_fitting as fitting
from mner_command import main

TEXT = "Ada Quill visits Oslo today"
POSTS = [
    {"text": TEXT, "entities": [{"start": 17, "end": 21, "type": "LOC"}]},
    {"text": "Bo likes Quorvy", "entities": [{"start": 9, "end": 15, "type": "ORG"}]},
]


@pytest.fixture
def linking(tmp_path):
    mentions = [(0, 9, "a"), (17, 21, None)]
    row = {"text": TEXT, "mentions": [{"start": a, "end": b, "word": TEXT[a:b], "id": id} for a, b, id in mentions]}
    (tmp_path / "test.jsonl").write_text(json.dumps(row))
    listed = "id,name,description\na,Ada Quill,Irish novelist\nb,Oslo,American singer\nc,Bo,town\nd,Zed,rock band\n"
    (tmp_path / "test-catalogue.csv").write_text(listed)
    return tmp_path


@pytest.mark.slow
def test_the_corpus_linking_is_scored(checkpoint, linking, capsys):
    command = ["score", "--model", checkpoint, "--corpus", "linking", "--data_dir", str(linking)]
    assert main([*command, "--output", str(linking / "out.json")]) == 0
    result = json.loads((linking / "out.json").read_text())
    assert (result["f1"], result["baselines"]) == (100, {"exact_names_f1": 66.67})
    assert "exact names f1 66.67" in capsys.readouterr().out


def test_a_list_of_the_posts_own_names_is_scored(ner):
    assert score_listed_names(ner, POSTS)["with the list"]["recall"] == 100


@pytest.mark.slow
def test_fitted_weights_are_written_as_source_under_the_names_that_ship(ner, linking):
    rows, catalogue = read_linking(linking, "test")
    weights = fitting.fit_entry_choice(fitting.passages_of(ner.engine, rows, catalogue), catalogue)
    weights["name"] = fitting.regression(list(fitting.name_examples(POSTS, ner.engine.reader.vocabulary)))
    fitting.write_weights(weights, linking / "weights.py")
    assert runpy.run_path(str(linking / "weights.py"))["WEIGHTS"] == weights
    assert weights["described"]["person_or_not"] < 0 < weights["name"]["any"]
    assert all(own.keys() <= WEIGHTS[rule].keys() for rule, own in weights.items())
