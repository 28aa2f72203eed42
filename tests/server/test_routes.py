import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import InferenceClient
from pillow_heif import from_pillow

from mner.processing.call_options import CallOptions
from mner.processing.entities import Box, Entity, Sighting
from mner.server.schemas import Parameters
from support import tiny
from support.corpora import picture
from support.http_server import data_uri, metric, near, png, running

TEXT, PHOTO, OTHER = "Ada Quill visits Oslo today", png(picture()), png(picture(colour="blue", size=(90, 70)))


@pytest.fixture(scope="module")
def client(ner):
    with running(ner) as client:
        yield client


@pytest.fixture(scope="module")
def linking():
    ner = tiny.pipeline(reader="open", grounder_kind="owlvit", linker=True, threshold=0.0, box_threshold=0.0)
    with running(ner) as client:
        yield ner, client


def post(client, inputs, route="/entities", **parameters):
    reply = client.post(route, content=json.dumps({"inputs": inputs, "parameters": parameters}))
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_one_post_or_many_give_what_the_pipeline_gives(client, ner):
    pictured = {"text": TEXT, "image": [data_uri(PHOTO), data_uri(OTHER)], "id": 7}
    for inputs in (TEXT, pictured, [], ["", pictured, {"words": ["Bo", "visits", "Lima"]}, "B\ud83do visits Oslo"]):
        assert post(client, inputs) == near(ner(inputs))
    assert post(client, pictured)[0]["box"] is not None
    assert post(client, {"text": TEXT, "images": pictured["image"]}) == near(ner(pictured))


def test_a_form_uploads_images(client, ner):
    form = {"text": "Zoë: " + TEXT, "parameters": '{"entity_types": ["PER"]}'}
    reply = client.post("/entities", data=form, files=[("image", PHOTO), ("image", OTHER)])
    assert reply.json() == near(ner(form["text"], image=[PHOTO, OTHER], entity_types=["PER"])) != []


def test_an_iphones_photo_is_uploaded(client, ner):
    from_pillow(picture()).save(heic := io.BytesIO())
    reply = client.post("/entities", data={"text": TEXT}, files={"image": heic.getvalue()})
    assert reply.json() == near(ner(TEXT, image=heic.getvalue())) and reply.json()[0]["box"]


def test_every_call_option_is_a_parameter():
    assert set(Parameters.model_fields) == set(CallOptions.names())


def test_utf16_offsets(client):
    starts = [post(client, "😀 " + TEXT, **more)[-1]["start"] for more in ({}, {"offsets": "utf-16"})]
    assert starts == [19, 20]


def test_labels_for_the_call_and_for_a_post(linking):
    ner, client = linking
    inputs = [TEXT, {"text": TEXT, "labels": {"image": {"description": "a town"}}}]
    found = post(client, inputs, labels=["drug"])
    assert found == near(ner(inputs, labels=["drug"]))
    assert [{entity["entity_group"] for entity in row} for row in found] == [{"drug"}, {"image"}]


def test_link_and_spot(linking):
    ner, client = linking
    entities = [{"start": 17, "end": 21, "label": "ORG", "mine": [1]}]
    linked = post(client, {"text": TEXT, "entities": entities, "image": data_uri(PHOTO)}, "/link")
    assert linked == near(ner.link(TEXT, entities, image=PHOTO)) and linked[0]["mine"] == [1] and linked[0]["box"]
    form = {"text": TEXT, "entities": json.dumps(entities)}
    assert client.post("/link", data=form, files={"image": PHOTO}).json() == near(linked)
    spotted = post(client, {"image": data_uri(PHOTO), "names": ["Acme", "Oslo"]}, "/spot")
    assert spotted == near(ner.spot(PHOTO, ["Acme", "Oslo"])) != []
    assert client.post("/spot", data={"names": ["Acme", "Oslo"]}, files={"image": PHOTO}).json() == near(spotted)
    outside = client.post("/link", json={"inputs": {"text": "a", "entities": entities, "image": data_uri(PHOTO)}})
    assert outside.status_code == 422
    unanswerable = {"text": TEXT, "entities": [entities[0] | {"mine": [float("nan")]}], "image": None}
    assert "entities.0.mine" in client.post("/link", content=json.dumps({"inputs": unanswerable})).json()["error"]


@pytest.mark.parametrize("route", ["", "/entities"])
def test_hugging_faces_client(client, route):
    remote = InferenceClient(f"{client.base_url}{route}", token="unused")
    found = remote.token_classification(TEXT, aggregation_strategy="simple")
    assert [(entity.word, entity.entity_group) for entity in found] == [("Ada Quill", "PER"), ("Oslo", "LOC")]
    assert [entity.word for entity in remote.token_classification(TEXT, ignore_labels=["PER"])] == ["Oslo"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "the body is not JSON"),
        (b"", 400, "the body is empty"),
        (b"\xff{}", 400, "cannot be parsed: 'utf-8' codec"),
        (b"[" * 100_000, 400, "cannot be parsed"),
        (b'{"inputs": "a", "parameters": {"threshold": NaN}}', 422, "parameters.threshold"),
        (["a"], 422, "must be an object"),
        ({"text": "a"}, 422, "inputs: Field required"),
        ({"inputs": ["a", 5]}, 422, "inputs.1: must be an object"),
        ({"inputs": ["a", {"text": 5}]}, 422, "inputs.1.text: Input should be a valid string"),
        ({"inputs": ["a", {"tweet": "a"}]}, 422, "post 1: "),
        ({"inputs": "a", "parameters": {"image": "a.png"}}, 422, "parameters.image: unknown key"),
        ({"inputs": "a", "parameters": {"threshold": 2}}, 422, "parameters.threshold"),
        ({"inputs": "a", "parameters": {"labels": [1]}}, 422, "parameters.labels: a label must be text"),
        ({"inputs": "a", "parameters": {"labels": ["drug"]}}, 422, "labels"),
        ({"inputs": "a", "parameters": {"entity_types": ["CAR"]}}, 422, "CAR"),
        ({"inputs": "a", "parameters": {"offsets": "bytes"}}, 422, "offsets"),
        ({"inputs": {"text": "a", "image": "data:"}}, 422, "post 0, image 0 cannot be read"),
        ({"inputs": ["a", {"text": "a", "image": data_uri(b"no")}]}, 422, "post 1, image 0 cannot be read: it is none"),
        ({"inputs": ["a", {"text": TEXT, "image": data_uri(PHOTO[:70])}]}, 422, "post 1: cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_its_cause(client, body, status, cause):
    reply = client.post("/entities", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text


def test_a_bad_form_or_route_is_told_its_cause(client):
    forms = {
        "photo: unknown key": [("photo", PHOTO)],
        "the form has text twice": [("text", (None, "a")), ("text", (None, "b"))],
        "parameters: Invalid JSON": [("parameters", (None, "{"))],
        "parameters.nested: Input should be a valid boolean": [("parameters", (None, '{"nested": 2}'))],
    }
    for cause, form in forms.items():
        reply = client.post("/entities", files=form)
        assert (reply.status_code, cause in reply.json()["error"]) == (422, True), reply.text
    broken = client.post("/entities", content=b"a", headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert (broken.status_code, "the body cannot be parsed" in broken.text) == (400, True)
    assert "/docs" in client.get("/entities").json()["error"]


def test_an_unreadable_image_can_be_skipped(client, ner):
    found = post(client, {"text": TEXT, "image": [data_uri(b"no"), data_uri(PHOTO)]}, on_image_error="skip")
    assert found == near(ner(TEXT, image=[b"no", PHOTO], on_image_error="skip")) != []


def test_health_metrics_and_docs(client):
    assert client.get("/health").json()["limits"]["max_posts"] == 256
    counter = 'mner_requests_total{route="entities",status="200"}'
    before = metric(client, counter)
    post(client, TEXT)
    assert metric(client, counter) == before + 1
    document = client.get("/openapi.json")
    schemas, paths = document.json()["components"]["schemas"], document.json()["paths"]
    for route in ("/entities", "/link", "/spot"):
        assert set(paths[route]["post"]["requestBody"]["content"]) == {"application/json", "multipart/form-data"}
    assert set(schemas["EntitiesBody"]["properties"]) == {"inputs", "parameters", "options"}
    assert "inputs" in schemas["EntitiesBody"]["required"]
    assert set(re.findall(r'schemas/([\w-]+)"', document.text)) == set(schemas)
    entity = Entity("PER", "Bo", 0, 2, sightings=(Sighting(Box(0, 0, 1, 1), 0.5, "text", 0),)).as_dict()
    assert set(schemas["Entity"]["properties"]) == set(entity) >= set(post(client, TEXT)[0])
    assert set(schemas["Sighting"]["properties"]) == set(entity["sightings"][0])
    assert all("sightings" in schemas[name]["properties"] for name in ("Linked", "Spotted"))
    assert "openapi.json" in client.get("/docs").text


@pytest.mark.slow
@pytest.mark.parametrize("program", ["curl", "node"])
def test_the_docs_requests(linking, program, tmp_path):
    if shutil.which(program) is None:
        pytest.skip(f"needs {program} on PATH")
    page = (Path(__file__).parents[2] / "docs/serving.md").read_text()
    page = page.replace("http://127.0.0.1:8000", str(linking[1].base_url))
    (tmp_path / "hopper.jpg").write_bytes(PHOTO)
    if program == "curl":
        commands = [["bash", "-c", line] for line in re.findall(r"^curl (?:.*\\\n)*.*", page, re.MULTILINE)]
    else:
        commands = [["node", "--input-type=module", "-e", re.search(r"```js\n(.*?)```", page, re.DOTALL)[1]]]
    printed = [subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout for command in commands]
    if program == "curl":
        assert len(printed) == 8 and all(isinstance(json.loads(answer), list) for answer in printed)
    else:
        pairs = [line.split(" = ") for line in printed[0].decode().splitlines()]
        assert pairs and all(sliced == word for sliced, word in pairs)
