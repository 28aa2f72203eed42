import json

import pytest

import mner
from mner.data.corpora.rows import text_row
from mner.training.readers.examples import Collator, make_examples
from mner.training.recipe import load_recipe
from mner_command import main
from support import tiny
from support.corpora import write_json_lines


@pytest.mark.parametrize(
    ("corpus", "silent"),
    [("twitter2017", []), ("twitter2015", [2, 6]), ("tweebank_ner", [2, 6]), ("posts", [2]), ("own", [2, 6])],
)
def test_what_a_corpus_leaves_unmarked_takes_no_loss(corpus, silent):
    ner, marks = tiny.pipeline(), load_recipe("twitter2017", {"ignore_handles_in": ["own"]}).marks(corpus)
    examples = make_examples([text_row("1", "RT @bo: hi @dov", [])], ner.processor, ner.model.config, marks)
    known = Collator(ner.processor, ner.model.config)(examples)["label_mask"][0]
    assert known.tolist() == [[at not in silent for at in range(7)]] * 3


@pytest.mark.slow
def test_dev_and_score_look_for_no_retweeted_author_in_posts(tmp_path, capsys):
    checkpoint = str(tmp_path / "model")  # it takes each of a post's seven words for each of three types
    tiny.pipeline(max_span_width=1, threshold=0.0, nested=True).save_pretrained(checkpoint)
    post = {"text": "RT @Bo visits Lima today", "entities": [[14, 18, "LOC"]]}
    for split in ("train", "dev", "test"):
        write_json_lines(tmp_path / "data" / f"{split}.jsonl", [post | {"text": f"{post['text']} {split[-1]}"}])

    def precision(*flags):
        capsys.readouterr()
        main(["score", "--model", checkpoint, "--data_dir", str(tmp_path / "data"), "--json", *flags])
        return json.loads(capsys.readouterr().out)["precision"]

    def dev_f1(corpus):
        still = {"learning_rate": 0, "head_learning_rate": 0, "max_steps": 1, "threshold": 0.0, "nested": True}
        given = {"corpus": corpus, "data_dir": tmp_path / "data", "entity_types": ["PER", "LOC", "ORG"]}
        return mner.train("own-data", init_from=checkpoint, output_dir=tmp_path / corpus, **still | given)["dev"]["f1"]

    assert precision("--corpus", "posts") == pytest.approx(100 / 18, abs=0.01)
    assert precision("--corpus", "posts", "--retweets", "true") == precision() == pytest.approx(100 / 21, abs=0.01)
    assert dev_f1("posts") > dev_f1("own")


@pytest.mark.slow
def test_a_new_model_returns_no_handles_if_none_of_its_corpora_marks_them(quick, tmp_path):
    mner.train("twitter2015", output_dir=tmp_path, max_steps=1, **quick | {"grounder": "none"})
    config = mner.MnerConfig.from_pretrained(tmp_path)
    assert (config.handles, config.retweets) == (False, True)


def test_score_leaves_out_the_posts_that_the_model_trained_on(tmp_path, capsys, caplog):
    for name, content in {
        "twitter2017/train.txt": "IMGID:1\nBo\tB-PER\n's\tO\n\nIMGID:7\nAda\tB-PER\nhttp://t.co/x\tO\n",
        "twitter_gmner/txt/test.txt": "IMGID:1\nBo\tB-PER\ns\tO\n\nIMGID:2\nDov\tB-PER\n\n"
        "IMGID:3\nAda\tB-PER\nhttp://t.\tO\nco/x\tO\n",
    }.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True)
        (tmp_path / "data" / name).write_text(content)

    def score(provenance, *flags):
        tiny.pipeline(provenance=provenance).save_pretrained(tmp_path / "model")
        places = ["--model", str(tmp_path / "model"), "--data_dir", str(tmp_path / "data" / "twitter_gmner")]
        status = main(["score", "--corpus", "twitter_gmner", "--json", *places, *flags])
        out, error = capsys.readouterr()
        return error if status else (json.loads(out)["posts"], json.loads(out)["seen_posts_left_out"])

    data = {"twitter2017": {"train_posts": 1}}
    assert score({"data": data}) == score({"earlier_data": data}) == (1, 2)
    assert "2 of 3 posts are among the model's training posts" in caplog.text
    kept_out = {"data": data, "settings": {"keep_out": ["twitter_gmner"]}}
    assert score({}) == score(kept_out) == score({"data": data}, "--keep_seen_posts") == (3, 0)
    assert score(kept_out | {"earlier_data": data}) == (1, 2)
    assert "put twitter2015 in" in score({"data": {"twitter2015": {"train_posts": 1}}})
