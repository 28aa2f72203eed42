import copy
from pathlib import Path

import pytest
import torch

from mner.inference.backends import onnx_backend, onnx_graphs
from mner.inference.backends.onnx_backend import onnx_encoders
from mner.inference.installed_pipeline import MnerPipeline, load_pipeline
from mner.perception import towers
from mner.perception.encoders import torch_encoders
from mner_command import main
from support import tiny
from support.batches import about, names
from support.corpora import picture

pytestmark = pytest.mark.slow
POSTS = [{"text": "Ada Quill visits Oslo today", "image": picture()}, "Bo", "we saw Dov in New Delhi " * 5]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_graphs, "cache_folder", lambda _: tmp_path)


def test_export_matches_torch_and_ships_its_graphs(ner, checkpoint, twitter, tmp_path, monkeypatch, capsys):
    exact = load_pipeline(checkpoint, backend="onnx", box_threshold=0)
    assert exact(POSTS) == [about(found) for found in ner(POSTS)]
    assert exact("Bo") == about(ner("Bo"))
    assert main(["export", "--model", checkpoint, "--output_dir", f"{tmp_path}/out", "--data_dir", str(twitter)]) == 0
    assert "exported_f1" in capsys.readouterr().out
    monkeypatch.setattr(onnx_graphs, "cache_folder", None)
    found = load_pipeline(f"{tmp_path}/out", backend="onnx-int8", box_threshold=0)(POSTS[0])
    assert names(found) == names(ner(POSTS[0])) and found[1]["box"] is not None


def test_onnx_and_the_cache_combine(ner, checkpoint, tmp_path):
    found = load_pipeline(checkpoint, backend="onnx", picture_cache=tmp_path, box_threshold=0)(POSTS[0])
    assert names(found) == names(ner(POSTS[0])) and list(tmp_path.glob("maps-onnx-*/*.safetensors"))


def test_the_published_design_exports_too():
    design = {"encoding": "joint", "reader": "multi-ner", "heads": "per-type", "fusion": True, "max_span_width": 2}
    ner = tiny.pipeline(grounder_kind="one-stage", threshold=0.0, nested=True, box_threshold=1.0, **design)
    exported = MnerPipeline(ner.model, processor=ner.processor, backend="onnx")
    assert exported(POSTS) == [about(found) for found in ner(POSTS)]


def test_labels_and_crops_run_on_onnx_and_a_damaged_graph_is_rebuilt(tmp_path, own_cache):
    ner = tiny.pipeline(reader="open", grounder_kind="owlvit", linker=True, max_span_width=2, box_threshold=0.0)
    options, things = {"threshold": 0.0, "nested": True}, [{"start": 0, "end": 4, "entity_group": "ORG"}]
    exported = MnerPipeline(ner.model, processor=ner.processor, backend="onnx")
    for labels in (["bank"], ["town", "firm"]):
        assert exported("Bo visits Oslo", labels=labels, **options) == about(
            ner("Bo visits Oslo", labels=labels, **options)
        )
    assert exported.link("Acme", things, picture()) == about(ner.link("Acme", things, picture()), 1e-3)
    assert sorted(path.name.split("-")[0] for path in tmp_path.glob("*.onnx")) == ["crops", "grounder", "names", "text"]

    graph = exported.graphs["names"]
    whole = graph.path.read_bytes()
    graph.path.write_bytes(whole[:1000])
    del graph.session
    assert graph.session and len(graph.path.read_bytes()) == len(whole)


@torch.no_grad()
@pytest.mark.parametrize("encoder", ["roberta", "mpnet"])
def test_int8_text_is_close_and_ignores_its_batch(encoder, own_cache):
    ner, texts = tiny.pipeline(encoder, max_span_width=2), ["Bo", "we saw Dov in New Delhi today"]
    read = MnerPipeline(ner.model, processor=ner.processor, backend="onnx-int8").engine.encoders.text
    exact, found = (text(dict(ner.processor(texts)), 0.0) for text in (ner.engine.encoders.text, read))
    assert 0 < (found - exact).norm() / exact.norm() < 0.01
    torch.testing.assert_close(read(dict(ner.processor(texts[:1])), 0.0)[0], found[0, :, :1])


@torch.no_grad()
def test_int8_towers_are_close(own_cache, monkeypatch):
    monkeypatch.setattr(towers, "MIN_WIDTH", 0)
    ner, ids, pixels = (
        tiny.pipeline(grounder_kind="owlvit", linker=True),
        torch.randint(2, 40, (3, 9)),
        torch.rand(2, 3, 32, 32),
    )
    exact = torch_encoders(ner.model, torch.float32)
    fast = onnx_encoders(ner.model, onnx_backend.onnx_graphs(ner.model, ner.processor, int8=True))
    for found, wanted in ((fast.names(ids), exact.names(ids)), (fast.crops(pixels), exact.crops(pixels))):
        assert 1e-4 < (found - wanted).norm(dim=1).max() < 0.05


def test_a_graph_is_named_by_weights_and_version(tmp_path, own_cache, monkeypatch):
    def name(layer):
        return onnx_graphs.Graph("text", layer, None, Path.touch, False, tmp_path).path.name

    layer = torch.nn.Linear(2, 2)
    first = name(layer)
    assert name(copy.deepcopy(layer)) == first != name(torch.nn.Linear(2, 2))
    monkeypatch.setattr(onnx_graphs, "GRAPH_VERSION", 0)
    assert name(layer) != first


def test_a_backend_refuses_what_it_cannot_do(checkpoint):
    with pytest.raises(ValueError, match="accepted: torch, onnx, onnx-int8"):
        load_pipeline(checkpoint, backend="tensorrt")
    with pytest.raises(ValueError, match="float32 model on the CPU"):
        load_pipeline(checkpoint, backend="onnx", dtype="bfloat16")
