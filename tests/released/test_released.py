"""What users stored with a released mner still opens and gives the same results. Never regenerate the folders.

Both hold format version 1: 75d5bc6 wrote `v1`, and 8af5405 wrote `v1_linker`.
"""

import csv
import hashlib
import json
from pathlib import Path

import datasets
import pytest
from transformers import pipeline

import mner
from mner.evaluation.grounded_metrics import hits
from mner_command import main
from support.boxed import write_boxed_posts
from mner.data.corpora.catalog import load_corpus
from mner.training.recipe import load_recipe

V1 = Path(__file__).parent / "v1"
OUTPUTS = json.loads((V1 / "outputs.json").read_text())
LINKED = V1.with_name("v1_linker")
LINKED_OUTPUTS = json.loads((LINKED / "outputs.json").read_text())
SPAN_KEYS = ("entity_group", "word", "start", "end", "score")


def same(found, frozen):
    """A result may gain keys."""
    kept = [{key: item[key] for key in old} for item, old in zip(found, frozen, strict=True)]
    close = [{k: pytest.approx(v, abs=1e-4) if isinstance(v, float) else v for k, v in old.items()} for old in frozen]
    return kept == close


def spans_of(entities):
    return [{key: entity[key] for key in SPAN_KEYS} for entity in entities]


@pytest.mark.parametrize("saved_again", [False, True])
def test_the_checkpoint_gives_the_same_entities_and_regions(saved_again, tmp_path):
    ner = pipeline("multimodal-ner", model=str(V1 / "checkpoint"), device="cpu")
    if saved_again:
        ner.save_pretrained(tmp_path)
        ner = pipeline("multimodal-ner", model=str(tmp_path), device="cpu")
    for call in OUTPUTS["calls"]:
        found = ner(call["text"], image=V1 / "photo.png" if call["image"] else None, **call["options"])
        assert same(found, spans_of(call["entities"])), call["text"]
        if call["image"] and not call["options"].get("nested"):  # a person's name no longer goes to the grounder
            things = [one for one in found if one["entity_group"] != "PER"]
            assert [bool(one["box"]) for one in things] == [bool(one["box"]) for one in call["entities"] if one["entity_group"] != "PER"]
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


@pytest.mark.slow
@pytest.mark.parametrize("saved_again", [False, True])
def test_the_checkpoint_with_a_linker_gives_the_same_entities_and_boxes(saved_again, tmp_path):
    ner = pipeline("multimodal-ner", model=str(LINKED / "checkpoint"), device="cpu")
    if saved_again:
        ner.save_pretrained(tmp_path)
        assert json.loads((tmp_path / "config.json").read_text())["linker_config"]["format_version"] == 2
        ner = pipeline("multimodal-ner", model=str(tmp_path), device="cpu")
    assert ner.processor.particles["leading"]
    pairs = [(ner.spot(LINKED / "sign.png", ["Oslo", "Lima"]), LINKED_OUTPUTS["spot"])]
    for call in LINKED_OUTPUTS["calls"]:
        found = ner(call["text"], image=LINKED / "sign.png" if call["image"] else None, **call["options"])
        assert same(found, spans_of(call["entities"])), call["text"]
        pairs.append((found, call["entities"]))
    for new, old in (pair for found, frozen in pairs for pair in zip(found, frozen, strict=True)):
        assert hits(new["box"], [list(old["box"].values())] if old["box"] else [])
        assert (new["box_cue"], new["box_score"]) == (old["box_cue"], pytest.approx(old["box_score"], abs=0.01))


@pytest.mark.slow
def test_the_linking_recipe_still_trains(parts, tmp_path):
    places = {"data_dir": write_boxed_posts(tmp_path / "posts"), "output_dir": tmp_path / "run", "cache_dir": tmp_path}
    record = mner.train(LINKED / "recipe.yaml", init_from=LINKED / "checkpoint", matcher=parts["matcher"], **places)
    assert record["settings"]["cues"] == ["people", "text", "looks"] and record["dev"]["box_threshold"] == 0.5


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_tagged_file_gives_the_same_counts(suffix, tmp_path):
    def counts(path):
        rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
        return {(row["name"], row["type"], row["posts"], row["seen"]) for row in rows}

    outputs = ["--output", f"{tmp_path}/counts.csv", "--html", f"{tmp_path}/report.html"]
    assert main(["report", str(LINKED / f"tagged.{suffix}"), *outputs]) == 0
    assert counts(tmp_path / "counts.csv") == counts(LINKED / "counts.csv")


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format version 3, and this mner reads up to 2"):
        mner.MnerConfig(format_version=3)
