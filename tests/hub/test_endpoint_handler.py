import ast
import json
from pathlib import Path

import pytest

from mner.hub import endpoint_handler
from support.corpora import picture
from support.http_server import data_uri, near, png
from support.pictured import NAME, find_a_name_in_every_picture

TEXT = "Ada Quill visits Oslo today"


@pytest.fixture(scope="module")
def handler(checkpoint):
    return endpoint_handler.EndpointHandler(checkpoint)


def test_it_answers_as_the_pipeline_does(handler, ner):
    post = {"text": TEXT, "image": data_uri(png(picture()))}
    for inputs in (TEXT, post, [post, ""]):
        assert json.loads(json.dumps(handler({"inputs": inputs, "parameters": {"box_threshold": 0}}))) == near(
            ner(inputs)
        )
    found = handler({"inputs": TEXT, "parameters": {"aggregation_strategy": "simple", "ignore_labels": ["PER"]}})
    assert [entity["word"] for entity in found] == ["Oslo"]


def test_it_opens_no_path_and_no_url(handler, tmp_path):
    picture().save(path := str(tmp_path / "private.png"))
    for image in (path, [path], {"path": path}, [[path]], Path(path).as_uri()):
        with pytest.raises(ValueError, match="post 1: an image must be a data URI"):
            handler({"inputs": [TEXT, {"text": TEXT, "image": image}]})
        with pytest.raises(ValueError, match="post 0: an image must be a data URI"):
            handler({"inputs": {"text": TEXT, "images": image}})
    with pytest.raises(ValueError, match="unknown option 'image'"):
        handler({"inputs": TEXT, "parameters": {"image": path}})


def test_a_picture_alone_and_a_catalogue(handler, monkeypatch):
    image = data_uri(png(picture()))
    catalogue = [{"id": "no-03", "name": "Oslo", "type": "LOC"}, {"name": "Acme", "type": "ORG", "examples": image}]
    assert [entity["id"] for entity in handler({"inputs": TEXT, "parameters": {"catalogue": catalogue}})] == [
        None,
        "no-03",
    ]
    find_a_name_in_every_picture(monkeypatch)
    assert handler({"inputs": {"image": image}}) == [NAME.as_dict()]
    with pytest.raises(ValueError, match="'caption'"):
        handler({"inputs": {"caption": TEXT, "image": image}})


def test_it_opens_no_path_in_a_catalogue(handler, tmp_path):
    picture().save(path := str(tmp_path / "private.png"))
    (names := tmp_path / "names.txt").write_text("Oslo")
    entries = [{"examples": path}, {"examples": [{"path": path}]}, {"Examples ": path}, {"example": path}]
    for catalogue in (str(names), *([{"name": "Acme"} | entry] for entry in entries)):
        with pytest.raises(ValueError, match="opens no path|unknown key"):
            handler({"inputs": TEXT, "parameters": {"catalogue": catalogue}})
    checked = endpoint_handler._checked_catalogue([{"name": "Acme", "examples": f"data:,;{path}"}])
    assert handler.ner.options(catalogue=checked).catalogue.entries[0].examples == (f"data:,;{path}",)


@pytest.mark.parametrize(
    ("inputs", "cause"), [(None, '"inputs" must be'), ([5], "got int"), (["a"] * 257, "the limit is 256")]
)
def test_a_bad_request_is_told_its_cause(handler, inputs, cause):
    with pytest.raises(ValueError, match=cause):
        handler({"inputs": inputs})


def test_it_needs_only_transformers():
    nodes = list(ast.walk(ast.parse(Path(endpoint_handler.__file__).read_text())))
    imported = {"." * node.level + node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    assert imported == {"collections.abc", "typing", "transformers"}
