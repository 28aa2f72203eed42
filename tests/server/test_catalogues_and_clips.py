import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from mner.inference.entry_vectors import EntryVectors
from mner.inference.installed_pipeline import load_pipeline
from support.clips import animation, scenery, video
from support.corpora import picture
from support.http_server import Held, data_uri, near, png, running, until
from support.pictured import NAME, find_a_name_in_every_picture
from support.servers import serving

TEXT, PHOTO, LOGO = "Bo visits Oslo today", png(picture()), png(scenery(0, (40, 40)))
OSLO = {"id": "no-03", "name": "Oslo", "type": "LOC"}
ACME = {"id": "7", "name": "Acme", "type": "ORG", "examples": [data_uri(LOGO)]}
SLIDES = [scenery(seed, (64, 48)) for seed in range(3)]


@pytest.fixture(scope="module")
def client(ner):
    with running(ner, max_images=3, max_video_seconds=4, max_pixels=5000) as client:
        yield client


def ask(client, inputs, route="/entities", **parameters):
    return client.post(route, json={"inputs": inputs, "parameters": parameters})


def test_a_post_may_be_only_a_picture(client, monkeypatch):
    find_a_name_in_every_picture(monkeypatch)
    image = data_uri(PHOTO)
    for inputs in ({"image": image}, {"images": [image]}, {"text": None, "image": image, "id": 7}):
        assert ask(client, inputs).json() == [NAME.as_dict()]
    assert client.post("/entities", files={"image": PHOTO}).json() == [NAME.as_dict()]
    assert len(ask(client, {"text": TEXT, "image": image}).json()) == 2
    assert ask(client, {"text": TEXT, "image": image}, picture_names=True).json()[2:] == [NAME.as_dict()]
    assert "'caption'" in ask(client, {"caption": TEXT, "image": image}).json()["error"]


def test_a_catalogue_in_a_request(client, ner):
    post = {"text": TEXT, "image": data_uri(PHOTO)}
    found = ask(client, post, catalogue=[OSLO, ACME, "Lima"]).json()
    assert found == near(ner(post, catalogue=[OSLO, ACME, "Lima"])) and found[1]["id"] == "no-03"
    given = {"text": TEXT, "entities": [{"start": 10, "end": 14, "label": "LOC"}]}
    assert ask(client, given, "/link", catalogue=[OSLO]).json()[0]["id"] == "no-03"
    spotted = ask(client, {"image": data_uri(PHOTO), "names": [ACME, OSLO]}, "/spot").json()
    assert spotted == near(ner.spot(PHOTO, [ACME, OSLO])) != []
    form = {"parameters": json.dumps({"catalogue": [ACME, OSLO]})}
    assert client.post("/spot", data=form, files={"image": PHOTO}).json() == near(spotted)
    assert "give the names" in client.post("/spot", files={"image": PHOTO}).json()["error"]


def test_a_request_replaces_the_servers_catalogue_only_for_itself(checkpoint):
    with running(load_pipeline(checkpoint, catalogue=[OSLO], box_threshold=0)) as client:
        lists = [{}, {"catalogue": [OSLO | {"id": 5}]}, {"catalogue": []}, {}]
        assert [ask(client, TEXT, **one).json()[1]["id"] for one in lists] == ["no-03", "5", None, "no-03"]
        assert client.post("/spot", files={"image": PHOTO}).status_code == 200


def test_no_path_in_a_catalogue_is_opened(client, tmp_path):
    (logo := tmp_path / "logo.png").write_bytes(LOGO)
    (names := tmp_path / "names.txt").write_text("Oslo")
    examples = (str(logo), [str(logo)], [{"path": str(logo)}], f"data:,;{logo}", logo.as_uri())
    entries = [ACME | {"examples": one} for one in examples] + [ACME | {"Example": str(logo)}]
    for catalogue in (str(names), *([entry] for entry in entries)):
        assert ask(client, TEXT, catalogue=catalogue, on_image_error="skip").status_code == 422
        assert ask(client, {"image": data_uri(PHOTO), "names": catalogue}, "/spot").status_code == 422


def test_an_examples_url_is_guarded_as_an_images_is(ner, client):
    asked = []
    with serving(lambda _, path, __: asked.append(path) or (200, {}, LOGO)) as address:
        catalogue = [ACME | {"examples": f"{address}/logo.png"}]
        assert "without --fetch_urls" in ask(client, TEXT, catalogue=catalogue).text
        with running(ner, fetch_urls=True) as public:
            assert "is not a public address" in ask(public, TEXT, catalogue=catalogue).text
        with running(ner, fetch_urls=True, allow_private_urls=True) as intranet:
            assert (ask(intranet, TEXT, catalogue=catalogue).status_code, asked) == (200, ["/logo.png"])


@pytest.mark.parametrize(
    ("catalogue", "status", "cause"),
    [
        ([ACME | {"examples": [data_uri(LOGO)] * 3}], 413, "images in the request: 4"),
        ([OSLO, ACME | {"examples": data_uri(png(scenery(0)))}], 413, "catalogue entry 1, example 0: pixels"),
        ([f"Brand {number}" for number in range(20_000)], 413, "characters in the request"),
        ([ACME | {"type": "PER"}], 422, "is a person"),
        ([ACME | {"examples": data_uri(animation(SLIDES, 100))}], 422, "a still picture"),
        ([OSLO, OSLO | {"name": "Lima"}], 422, "catalogue entry 1: the id 'no-03'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_catalogue_is_told_its_cause(client, catalogue, status, cause):
    reply = ask(client, {"text": TEXT, "image": data_uri(PHOTO)}, catalogue=catalogue)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text


def test_a_video_is_uploaded(client, ner):
    found = client.post("/entities", data={"text": TEXT}, files={"image": (clip := video(SLIDES, rate=1))}).json()
    assert [one["time"] for one in found[1]["sightings"]] == [one["time"] for one in ner(TEXT, clip)[1]["sightings"]]
    assert {one["time"] for one in found[1]["sightings"]} == {0, 1, 2}
    assert client.post("/entities", files={"image": clip[: len(clip) // 2]}).status_code == 422
    for long in (video(SLIDES * 2, rate=1), animation(SLIDES, 2000)):
        reply = client.post("/entities", data={"text": TEXT}, files={"image": long})
        assert (reply.status_code, "longer than the limit of 4 seconds" in reply.text) == (413, True)


SLOW = {
    "a video": {"inputs": {"text": "slow", "image": data_uri(video(SLIDES))}},
    "a large catalogue": {"inputs": "slow", "parameters": {"catalogue": [f"Brand {n}" for n in range(70)]}},
}


@pytest.mark.parametrize("kind", SLOW)
def test_texts_and_photos_are_answered_while_slow_work_runs(ner, kind):
    held = Held(ner, lambda texts: texts != [TEXT])
    with running(held) as client, ThreadPoolExecutor(1) as pool, held:
        slow = pool.submit(client.post, "/entities", json=SLOW[kind])
        until(lambda: held.calls)
        assert ask(client, TEXT, catalogue=[OSLO]).json()[1]["id"] == "no-03"
        assert ask(client, {"text": TEXT, "image": data_uri(PHOTO)}).json()[0]["box"] and not slow.done()
    assert slow.result().status_code == 200


def test_a_text_does_not_wait_for_the_model_that_reads_descriptions(ner, monkeypatch):
    loading = Held(ner)
    monkeypatch.setattr("mner.jobs.row_tagging.sentence_encoder", lambda: loading.tag([], ner.options(), None))
    with running(ner) as client, ThreadPoolExecutor(1) as pool, loading:
        described = pool.submit(ask, client, "", catalogue=[{"name": "Acme", "description": "a maker of anvils"}])
        until(lambda: loading.calls)
        assert len(ask(client, TEXT).json()) == 2 and not described.done()
    assert described.result().status_code == 200


def test_a_photo_with_a_few_names_does_not_wait_for_another_catalogue(ner, monkeypatch):
    def held_encode(vectors, entries):
        if len(entries) > 1:
            held.tag([], ner.options(), None)
        return encode(vectors, entries)

    held, encode, post = Held(ner), EntryVectors._encode, {"text": TEXT, "image": data_uri(PHOTO)}
    monkeypatch.setattr(EntryVectors, "_encode", held_encode)
    with running(ner) as client, ThreadPoolExecutor(1) as pool, held:
        large = pool.submit(client.post, "/entities", json=SLOW["a large catalogue"] | {"inputs": post})
        until(lambda: held.calls)
        assert ask(client, post, catalogue=[OSLO]).json()[1]["id"] == "no-03" and not large.done()
    assert large.result().status_code == 200


def test_a_large_catalogue_is_encoded_once(ner):
    held = Held(ner, lambda _: False)
    with running(held) as client:
        assert [client.post("/entities", json=SLOW["a large catalogue"]).status_code for _ in range(2)] == [200, 200]
    assert [texts == ["slow"] for texts in held.calls] == [False, True, True]
