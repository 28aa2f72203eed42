"""Each picture is looked at once, in batches, by the encoders that the engine was given."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import pytest

from mner import MnerPipeline
from mner.inference.backends import disk_cache
from mner.inference.installed_pipeline import load_pipeline
from mner.processing.media import pixels
from mner.processing.posts import Post
from mner_command import main
from support import tiny
from support.batches import about, names
from support.corpora import picture, write_json_lines
from support.servers import serving

POST = "Ada Quill visits Oslo today"


def counted(ner, calls):
    def count(stage, inputs):
        calls.append((stage, len(inputs) if stage != "ocr" else 1))
        return getattr(ner.engine.encoders, stage)(inputs) if stage != "ocr" else []

    stages = {stage: lambda inputs, stage=stage: count(stage, inputs) for stage in ("grounder", "crops", "ocr")}
    return MnerPipeline(
        ner.model, processor=ner.processor, encoders=replace(ner.engine.encoders, **stages), device="cpu"
    )


def test_pictures_go_in_batches_and_those_that_cannot_tell_not_at_all(ner):
    calls = []
    posts = [{"text": text, "image": picture()} for text in (POST, "", *[POST] * 8)]
    assert counted(ner, calls)(posts, box_threshold=0, picture_names=False) == [
        about(ner(post, picture_names=False)) for post in posts
    ]
    assert [count for stage, count in calls if stage == "grounder"] == [8, 1]


def test_a_watch_list_fetches_decodes_and_reads_each_image_once(checkpoint, tmp_path, monkeypatch):
    calls, counts, data = [], Counter(), BytesIO()
    picture().save(data, "PNG")
    ner, load = counted(load_pipeline(checkpoint), calls), pixels.load_image
    monkeypatch.setattr("mner.scripts.predict_file.load_pipeline", lambda *_, **__: ner)
    ner.defaults["catalogue"] = tmp_path / "watch.txt"
    monkeypatch.setattr(pixels, "load_image", lambda *given: counts.update(["decoded"]) or load(*given))
    (tmp_path / "watch.txt").write_text("Acme\nBolt\n")
    with serving(lambda *_: counts.update(["fetched"]) or (200, {}, data.getvalue())) as address:
        write_json_lines(tmp_path / "posts.jsonl", [{"text": text, "image": f"{address}/a.png"} for text in (POST, "")])
        files = [
            "--input",
            tmp_path / "posts.jsonl",
            "--output",
            tmp_path / "out.jsonl",
            "--watch",
            tmp_path / "watch.txt",
        ]
        assert main(["predict", "--model", checkpoint, "--fetch_urls", "--allow_private_urls", *map(str, files)]) == 0
    for stage, count in calls:
        counts[stage] += count
    assert counts.pop("crops") <= 2 * 2 * ner.model.linker.config.max_crops
    assert counts == {"fetched": 2, "decoded": 2, "grounder": 2, "ocr": 2}


def test_a_watch_list_changes_no_entity_and_gives_what_spot_does(ner):
    [(entities, spotted)] = ner.tag([Post(POST, picture())], ner.options(catalogue=["Acme", "Bolt"]), None)
    assert [one for one in entities if one["source"] == "text"] == about(ner(POST, image=picture())) and spotted
    assert [one["box"] for one in spotted] == [one["box"] for one in ner.spot(picture(), ["Acme", "Bolt"])]


def test_the_best_sighting_is_the_box(ner):
    [oslo] = ner(POST, image=[picture(), picture(colour="blue")], entity_types="LOC")
    scores = [one["box_score"] for one in oslo["sightings"]]
    assert {one["image_index"] for one in oslo["sightings"]} == {0, 1} and scores == sorted(scores, reverse=True)
    assert oslo["sightings"][0] == {key: oslo[key] for key in ("box", "box_score", "box_cue", "image_index")} | {
        "time": None,
        "duration": None,
    }


def test_two_threads_get_what_one_does(ner):
    posts = [{"text": f"{POST} {number}", "image": picture() if number % 2 else None} for number in range(12)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(ner, posts)) == [about(ner(post)) for post in posts]


def test_the_cache_is_keyed_by_pixels_and_weights_and_survives_an_interruption(ner, tmp_path, monkeypatch):
    def passes(model, image):
        calls = []
        plain = counted(model, calls)
        cache = MnerPipeline(
            plain.model, processor=plain.processor, encoders=plain.engine.encoders, picture_cache=tmp_path
        )
        cache.ground(image, "a hat")
        return len(calls)

    def interrupted(tensors, path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(disk_cache, "save_file", interrupted)
        passes(ner, picture())
    assert list(tmp_path.rglob("*.*")) == []
    asked = [
        (ner, picture()),
        (ner, picture()),
        (ner, picture(colour="blue")),
        (tiny.pipeline(grounder_kind="owlvit"), picture()),
    ]
    assert [passes(*pair) for pair in asked] == [1, 0, 1, 1]


def test_other_readers_are_named_by_the_config_and_survive_saving(checkpoint, tmp_path, monkeypatch):
    tiny.pipeline(reader="open", threshold=0.0).save_pretrained(tmp_path / "open")
    tiny.pipeline(queries={"OTHER": "a"}, threshold=0.0).save_pretrained(tmp_path / "multilingual")
    monkeypatch.setattr("mner.inference.installed_pipeline.builtin", lambda name, images: str(tmp_path / name))
    ner, spanish = load_pipeline(checkpoint), "Ayer fuimos a cenar con unos amigos en el centro de la ciudad"
    assert "OTHER" not in dict(names(ner(spanish))).values()
    ner.model.config.other_readers = {"labels": "open", "languages": "multilingual"}
    ner.save_pretrained(tmp_path / "saved")
    ner = load_pipeline(str(tmp_path / "saved"))
    assert (ner.is_ready([POST]), ner.is_ready([spanish]), ner.is_ready([POST], labels=["town"])) == (
        True,
        False,
        False,
    )
    found = ner([POST, spanish, {"text": POST, "labels": ["town"]}])
    assert [{entity["entity_group"] for entity in own} for own in found] == [{"PER", "LOC"}, {"OTHER"}, {"town"}]
    assert ner.is_ready([spanish])
