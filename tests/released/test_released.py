"""What users stored with a released mner still opens and gives the same results. Never regenerate `v1`."""

import hashlib
import json
from pathlib import Path

import datasets
import pytest
from transformers import pipeline

import mner
from mner.data.corpora.catalog import load_corpus
from mner.training.recipe import load_recipe

V1 = Path(__file__).parent / "v1"
OUTPUTS = json.loads((V1 / "outputs.json").read_text())


def same(found, frozen):
    """A result may gain keys."""
    kept = [{key: item[key] for key in old} for item, old in zip(found, frozen, strict=True)]
    close = [{k: pytest.approx(v, abs=1e-4) if isinstance(v, float) else v for k, v in old.items()} for old in frozen]
    return kept == close


@pytest.mark.parametrize("saved_again", [False, True])
def test_the_checkpoint_gives_the_same_entities_and_boxes(saved_again, tmp_path):
    ner = pipeline("multimodal-ner", model=str(V1 / "checkpoint"), device="cpu")
    if saved_again:
        ner.save_pretrained(tmp_path)
        ner = pipeline("multimodal-ner", model=str(tmp_path), device="cpu")
    for call in OUTPUTS["calls"]:
        found = ner(call["text"], image=V1 / "photo.png" if call["image"] else None, **call["options"])
        assert same(found, call["entities"]), call["text"]
    assert all(map(same, ner.ground(V1 / "photo.png", ["a red hat", "a town"]), OUTPUTS["ground"]))


def test_the_recipe_means_the_same():
    recipe, frozen = load_recipe(V1 / "recipe.yaml"), OUTPUTS["recipe"]
    assert {name: getattr(recipe.run, name) for name in frozen["run"]} == frozen["run"]
    assert (recipe.model, recipe.trainer) == (frozen["model"], frozen["trainer"])


def test_the_recipe_trains_as_well_on_the_exported_corpus(parts, tmp_path):
    record = mner.train(V1 / "recipe.yaml", data_dir=V1 / "corpus", output_dir=tmp_path / "run", **parts)
    assert record["dev"]["f1"] == OUTPUTS["dev_f1"]


def test_the_exported_corpus_opens_whole():
    corpus = load_corpus("own", V1 / "corpus")
    for split, frozen in OUTPUTS["rows"].items():
        rows = [row | {"image": hashlib.sha256(row["image"]["bytes"]).hexdigest()[:16]} for row in corpus.rows(split)]
        assert [{key: row[key] for key in frozen[0]} for row in rows] == frozen
    assert datasets.load_dataset(str(V1 / "corpus")).num_rows == {k: len(v) for k, v in OUTPUTS["rows"].items()}
