import json
import pickle
import random
import tracemalloc

import datasets
import pytest
import torch
from safetensors.torch import load_file

import mner
from mner.data.corpora.rows import text_row
from mner.inference.installed_pipeline import load_pipeline
from mner.modeling.grounders.grounder_owlvit import OwlViTGrounder
from mner.processing.queries import QUERY_STYLES, TWITTER, default_query
from mner.training.readers.examples import Collator, make_examples
from mner.training.readers.reader_trainer import ReaderTrainer
from mner.training.readers.restyling import restyled
from mner.training.recipe import load_recipe
from support import tiny
from support.batches import names
from support.corpora import picture, sentences, write_json_lines, write_twitter

pytestmark = pytest.mark.slow


@pytest.fixture
def train(quick, tmp_path):
    settings = quick | {"output_dir": tmp_path / "out", "max_steps": 2}
    return lambda recipe="twitter2017", **more: mner.train(recipe, **settings | more)


def test_the_output_folder_is_the_best_checkpoint(ner, checkpoint):
    record = ner.model.config.provenance
    assert record["dev"]["f1"] == max(f1 for _, f1 in record["curves"]["dev F1"]) == 100
    assert ner.model.config.threshold == record["dev"]["threshold"]
    best = mner.MnerModel.from_pretrained(f"{checkpoint}/checkpoint-{record['best_step']}")
    torch.testing.assert_close(ner.model.reader.state_dict(), best.reader.state_dict())


def test_fine_tuning_learns_new_types_from_a_dataset(checkpoint, tmp_path):
    posts = [[(word, tag.replace("LOC", "city")) for word, tag in words] for words in sentences()]
    rows = datasets.Dataset.from_list([{"tokens": [w for w, _ in p], "ner_tags": [t for _, t in p]} for p in posts])
    rates = {"learning_rate": 3e-3, "head_learning_rate": 1e-2, "num_train_epochs": 15, "eval_strategy": "no"}
    record = mner.train("own-data", rows, init_from=checkpoint, output_dir=tmp_path, **rates)
    ner = load_pipeline(str(tmp_path))
    assert names(ner("Bo visits Lima today")) == [("Bo", "PER"), ("Lima", "city")]
    assert record["data"]["own"]["train_posts"] == 32 and "twitter2017" in record["earlier_data"]
    assert ner.processor.queries[-1] == "City" and ner.ground(picture(), "person")


def test_a_second_lora_stage_takes_up_the_first_ones_updates(train, twitter, tmp_path):
    train(lora_rank=2, max_steps=4)
    still = {"learning_rate": 0, "head_learning_rate": 0, "per_device_train_batch_size": 13, "num_train_epochs": 1}
    start = {"init_from": tmp_path / "out", "data_dir": twitter, "corpus": ["own", "own"], "lora_rank": 2}
    assert mner.train("own-data", output_dir=tmp_path / "next", **start | still)["steps"] == 2 * 26 / 13
    for name in ("model.safetensors", "adapter/adapter_model.safetensors"):
        torch.testing.assert_close(load_file(tmp_path / "next" / name), load_file(tmp_path / "out" / name))


def test_missing_images_are_counted_and_stop_the_run(train, tmp_path, caplog):
    folder = write_twitter(tmp_path / "data")
    for number in (2, 3):
        (folder / "images" / f"{number}.jpg").unlink()
    with pytest.raises(FileNotFoundError, match="2 of 31 posts have no image"):
        train(data_dir=folder, fusion=True)
    assert train(data_dir=folder, fusion=True, allow_missing_images=True)["steps"] == 2


def test_a_frozen_grounder_sees_each_image_once(train, tmp_path, monkeypatch):
    passes, encode = [], OwlViTGrounder.encode_images
    monkeypatch.setattr(
        OwlViTGrounder, "encode_images", lambda own, pixels: passes.extend(pixels) or encode(own, pixels)
    )
    for name in ("first", "second"):
        train(fusion=True, max_steps=9, cache_dir=tmp_path / "cache", output_dir=tmp_path / name)
    assert len(passes) == 31


def test_the_box_threshold_is_chosen_on_dev(train, flickr, tmp_path):
    record = train(corpus="flickr30k_entities", data_dir=flickr, fusion=True)
    saved = json.loads((tmp_path / "out" / "config.json").read_text())
    assert saved["box_threshold"] == record["dev"]["box_threshold"] != mner.MnerConfig().box_threshold


@pytest.mark.parametrize(("corpus", "kept"), [("own", 1), ("genia", 2)])
def test_test_posts_and_a_users_dev_posts_are_left_out_of_training(train, tmp_path, caplog, corpus, kept):
    posts = [{"text": text, "entities": [[0, 2, "PER"]]} for text in ("Bo ran", "Bo sat", "Bo ate")]
    for split, rows in {
        "train": posts,
        "dev": posts[1:2],
        "test": [posts[0] | {"text": "BO ran http://t.co/x"}],
    }.items():
        write_json_lines(tmp_path / "data" / f"{split}.jsonl", rows)
    assert train(corpus=corpus, data_dir=tmp_path / "data")["data"][corpus]["train_posts"] == kept
    assert f"{3 - kept} training posts are also dev or test posts" in caplog.text


def test_an_unknown_label_stops_the_run_before_it_starts(train, tmp_path):
    for split, name in {"train": "PER", "dev": "PRE"}.items():
        write_json_lines(tmp_path / "data" / f"{split}.jsonl", [{"text": "Bo", "entities": [[0, 2, name]]}])
    with pytest.raises(ValueError, match="dev.jsonl, line 1: unknown label 'PRE'"):
        train(corpus="own", data_dir=tmp_path / "data")


def test_a_nan_stops_the_run(train):
    with pytest.raises(FloatingPointError, match="the loss became nan at step"):
        train(head_learning_rate=1e30, warmup_steps=0, max_steps=5)


def test_spans_that_cannot_be_learned_as_given_are_counted(caplog):
    ner = tiny.pipeline()
    make_examples(
        [text_row("row 1", "Ada a b c d e", [(0, 2, "PER"), (0, 13, "ORG")])], ner.processor, ner.model.config
    )
    assert "1 training entities cut through a word" in caplog.text
    assert "1 training entities are wider than max_span_width" in caplog.text


def test_examples_take_the_same_memory_for_any_number_of_types():
    def peak(types):
        ner = tiny.pipeline(encoding="joint", queries={f"T{at}": f"query {at}" for at in range(types)})
        rows = [text_row(str(at), "we saw Bo in Lima", [(7, 9, "T0")]) for at in range(2000)]
        tracemalloc.start()
        make_examples(rows, ner.processor, ner.model.config)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(18) < 1.2 * peak(2)


@torch.no_grad()
def test_query_styles_and_links_change_the_computation():
    styles = [{name: default_query(name, "twitter2017", style) for name in TWITTER} for style in QUERY_STYLES]
    assert [style["LOC"][:20] for style in styles[1:3]] == ["Location", "Please find location"]
    variants = [tiny.pipeline(queries=style) for style in styles] + [tiny.pipeline(queries=styles[0], keep_urls=True)]
    logits = [ner.model(**ner.processor("Bo http://t.co/x")).start_logits[0, 0, 0].item() for ner in variants]
    assert len(set(logits)) == 5


def test_a_type_that_a_corpus_does_not_mark_takes_no_loss_outside_its_entities():
    ner, row = tiny.pipeline(), text_row("1", "Bo visits Oslo", [(0, 2, "PER")]) | {"marked_types": ["PER", "ORG"]}
    batch = Collator(ner.processor, ner.model.config)(make_examples([row], ner.processor, ner.model.config))
    assert batch["label_mask"][0].tolist() == [[True] * 3, [True, False, False], [True] * 3]


def test_a_head_learning_rate_of_zero_freezes_the_heads(checkpoint, twitter, ner, tmp_path):
    rates = {"head_learning_rate": 0, "lora_rank": 0, "max_steps": 2, "warmup_steps": 0, "grounder": "none"}
    rates["load_best_model_at_end"] = False
    mner.train("own-data", init_from=checkpoint, data_dir=twitter, output_dir=tmp_path, **rates)
    tuned = mner.MnerModel.from_pretrained(tmp_path)
    torch.testing.assert_close(tuned.reader.state_dict(), ner.model.reader.state_dict(), atol=0, rtol=0)
    assert not all(map(torch.equal, tuned.encoder.parameters(), ner.model.encoder.parameters()))


def test_init_from_a_fusion_checkpoint_goes_on_fusing(train, twitter, quick, tmp_path):
    train(fusion=True, bf16=True)
    settings = {"init_from": tmp_path / "out", "data_dir": twitter, "cache_dir": quick["cache_dir"], "max_steps": 2}
    mner.train("own-data", output_dir=tmp_path / "next", warmup_steps=0, load_best_model_at_end=False, **settings)
    before, after = (load_file(tmp_path / name / "model.safetensors") for name in ("out", "next"))
    weighing = "reader.gate.region_projection.0.weight"  # it has a gradient only if regions reach the reader
    assert 1e-4 < (after[weighing] - before[weighing]).abs().max() < 1e-2


def test_what_a_loaders_workers_need_can_be_pickled(train, monkeypatch):
    copies, fit = [], ReaderTrainer.fit

    def checked(trainer, *more):
        collate, examples = pickle.loads(pickle.dumps((trainer.data_collator, trainer.train_dataset[:2])))
        copies.append(collate(examples))
        return fit(trainer, *more)

    monkeypatch.setattr(ReaderTrainer, "fit", checked)
    train(fusion=True)
    assert copies[0]["region_mask"].any()


def test_a_process_that_sees_two_gpus_trains_on_one(tmp_path, caplog):
    args = load_recipe("twitter2017", {"output_dir": tmp_path}).training_arguments("f1")
    args._n_gpu = 2
    assert (args.n_gpu, args.train_batch_size) == (1, args.per_device_train_batch_size)
    assert "one of 2 GPUs" in caplog.text and "accelerate launch" in caplog.text


def test_keep_types_adds_a_type_and_a_small_dev_keeps_the_threshold(checkpoint, ner, tmp_path, caplog):
    texts = [" ".join(word for word, _ in words) for words in sentences()]
    marked = [[[text.index("today"), len(text), "day"]] if "today" in text else [] for text in texts]
    write_json_lines(
        tmp_path / "data/train.jsonl", [{"text": t, "entities": e} for t, e in zip(texts, marked, strict=True)]
    )
    rates = {
        "learning_rate": 3e-3,
        "head_learning_rate": 1e-2,
        "num_train_epochs": 24,
        "rehearsal_posts": 6,
        "eval_strategy": "no",
    }
    mner.train(
        "own-data",
        init_from=checkpoint,
        keep_types=True,
        data_dir=tmp_path / "data",
        output_dir=tmp_path / "out",
        **rates,
    )
    tuned = load_pipeline(str(tmp_path / "out"))
    assert names(tuned("Lima visits Bo today")) == [("Lima", "LOC"), ("Bo", "PER"), ("today", "day")]
    assert tuned.model.config.threshold == ner.model.config.threshold and "choosing a threshold takes 50" in caplog.text


def test_restyled_posts_keep_their_entities():
    row = text_row("1", "we saw Ada Quill of Acme in New Delhi", [(7, 16, "PER"), (20, 24, "ORG"), (28, 37, "LOC")])
    rows = restyled([row] * 300 + [text_row("2", "at Dov's", [(3, 8, "ORG")])], 0.9, random.Random(0))
    spans = {
        (row["text"][e["start"] : e["end"]].lower().replace("’", "'"), e["type"])
        for row in rows
        for e in row["entities"]
    }
    assert spans == {("ada quill", "PER"), ("acme", "ORG"), ("new delhi", "LOC"), ("dov's", "ORG")}
    assert any("of Dov's in" in row["text"] for row in rows)
    assert any(row["text"].isupper() for row in rows) and any(row["text"].count("\n") > 1 for row in rows)
