import json

import pytest

from mner.data.corpora import labelled_tweets
from mner.data.corpora.catalog import load_corpus
from mner.data.corpora.labelled_tweets import LABELS, tweet_hash
from support.corpora import write_json_lines


def test_labels_find_their_tweets_by_hash(tmp_path, monkeypatch):
    files = {split: tmp_path / f"labels-{split}.jsonl" for split in LABELS}
    monkeypatch.setattr(labelled_tweets, "LABELS", files)
    write_json_lines(files["train"], [{"hash": tweet_hash("we saw Bo"), "spans": [[7, 9, "PER"]]}])
    write_json_lines(files["validation"], [{"hash": tweet_hash("no one"), "spans": []}])
    tweets = tmp_path / "data/social/tweets_unlabelled/train.jsonl"
    write_json_lines(tweets, [{"text": text} for text in ("no one", "other", "we saw Bo")])
    corpus = load_corpus("tweets_labelled", tmp_path / "data")
    [row] = corpus.rows("train")
    assert (row["text"], row["entities"][0]["start"], corpus.rows("dev")[0]["text"]) == ("we saw Bo", 7, "no one")
    write_json_lines(tweets, [{"text": "no one"}])
    with pytest.raises(ValueError, match="lacks 1 of the labelled tweets"):
        load_corpus("tweets_labelled", tmp_path / "data")


def test_the_package_holds_only_hashes_and_offsets():
    records = [json.loads(line) for path in LABELS.values() for line in path.read_text().splitlines()]
    assert len({record["hash"] for record in records}) == len(records) >= 6000
    assert {key for record in records for key in record} == {"hash", "spans"}
    assert {span[2] for record in records for span in record["spans"]} == {"PER", "LOC", "ORG", "MISC"}
