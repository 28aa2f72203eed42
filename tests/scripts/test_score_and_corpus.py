import json

import pytest

import mner
from mner.data.corpora.catalog import load_corpus
from mner.processing.entities import Box
from mner.processing.queries import TWITTER
from mner_command import main
from support import tiny
from support.corpora import COLOURS, picture, voc, write_flickr


def run(*arguments):
    return main(list(map(str, arguments)))


def test_score_writes_a_result_that_can_be_repeated(checkpoint, twitter, tmp_path, capsys):
    assert run("score", "--model", checkpoint, "--data_dir", twitter, "--retyped", "--output", tmp_path / "r.json") == 0
    result = json.loads((tmp_path / "r.json").read_text())
    assert (result["f1"], result["posts"], result["training"]["seed"]) == (100, 5, 42)
    assert {"command", "commit"} <= result.keys() and result["data_hash"] and result["hardware"]["cpu"]
    assert str(twitter) not in json.dumps(result) and "(all)" in capsys.readouterr().out


def test_score_lists_errors_and_draws_attention(twitter, tmp_path):
    tiny.pipeline(reader="multi-ner").save_pretrained(tmp_path / "model")
    outputs = ["--errors", tmp_path / "e.jsonl", "--attention_map", tmp_path / "a.png"]
    assert run("score", "--model", tmp_path / "model", "--data_dir", twitter, *outputs) == 0
    assert {json.loads(line)["kind"] for line in (tmp_path / "e.jsonl").read_text().splitlines()} == {"missed"}
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_score_grounds_phrases(checkpoint, flickr, capsys):
    assert run("score", "--model", checkpoint, "--corpus", "flickr30k_phrases", "--data_dir", flickr, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["phrases"] == 4
    assert result["baselines"]["whole_image"] == 0 < result["baselines"]["best_fixed_box"]


def test_accuracy_counts_the_first_region_and_recall_the_first_four(checkpoint, ner, tmp_path, capsys):
    """The true box of one image is its first region, of two a later one, and of the last a speck."""
    folder = write_flickr(tmp_path, count=12)
    for number, rank in enumerate(["first", "later", "later", "none"], 8):
        phrase = f"a {list(COLOURS.values())[number % 3]} one"
        first, *others = (one["box"] for one in ner.ground(folder / "images" / f"{number}.png", phrase, top_k=4))
        later = min(others, key=lambda box: Box(**box).overlap(Box(**first)))
        box = {"first": first.values(), "later": later.values(), "none": (0, 0, 1, 1)}[rank]
        (folder / "Annotations" / f"{number}.xml").write_text(voc([(["1"], list(box))]))
    assert run("score", "--model", checkpoint, "--corpus", "flickr30k_phrases", "--data_dir", tmp_path, "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["accuracy"], result["recall_at_4"]) == (25, 75)


def test_the_transfer_corpus_copies_phrases_as_queries(parts, flickr, tmp_path):
    picture().save(tmp_path / "mine.png")
    (tmp_path / "mine.xml").write_text(voc([(["ORG"], [1, 2, 30, 40])]))
    flags = ["--encoder", parts["encoder"], "--boxes_dir", tmp_path, "--output_dir", tmp_path / "out"]
    assert run("corpus", "transfer", "--data_dir", flickr, "--similarity", 0, *flags) == 0
    corpus = load_corpus("own", tmp_path / "out")
    rows = {row["id"]: row["phrases"] for split in corpus.splits for row in corpus.rows(split)}
    assert len(rows) == sum(map(len, corpus.splits.values())) == 61
    phrase, copy = rows["0"]
    assert phrase["phrase"] == "a red one" and copy == phrase | {"phrase": TWITTER[phrase["type"]]}
    assert rows["mine"] == [{"phrase": TWITTER["ORG"], "type": "ORG", "boxes": [[1, 2, 30, 40]]}]


@pytest.mark.slow
def test_the_diagnostic_can_only_be_solved_from_the_picture(quick, flickr, tmp_path, capsys):
    assert run("corpus", "diagnostic", "--data_dir", flickr, "--output_dir", tmp_path / "data") == 0
    corpus = load_corpus("own", tmp_path / "data")
    sources = [{row["id"].partition("#")[0] for row in corpus.rows(split)} for split in corpus.splits]
    assert len(set.union(*sources)) == sum(map(len, sources))
    settings = {"data_dir": tmp_path / "data", "image_size": 64, "max_steps": 120, "eval_strategy": "no"}
    mner.train("diagnostic", output_dir=tmp_path / "model", **quick | settings)

    def f1(*flags):
        capsys.readouterr()
        assert run("score", "--model", tmp_path / "model", "--data_dir", tmp_path / "data", "--json", *flags) == 0
        return json.loads(capsys.readouterr().out)["f1"]

    assert f1() > 80 and f1("--shuffle_images", "--split", "train") < 55  # chance is 33


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["score", "--data_dir", "absent"], "absent does not exist"),
        (["train", "absent"], "is no file, and none of: base"),
        (["train", "genia", "--learnig_rate", "1"], "did you mean learning_rate?"),
        (["predict", "Bo", "--image", "absent.jpg"], "absent.jpg"),
    ],
)
def test_errors_are_one_line_and_status_2(arguments, cause, capsys):
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
