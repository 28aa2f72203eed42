import pytest

from mner.inference import onnx_backend
from mner.inference.installed_pipeline import MnerPipeline, load_pipeline
from mner.scripts.main import main
from support import tiny
from support.batches import about, names
from support.corpora import picture

POSTS = [{"text": "Ada Quill visits Oslo today", "image": picture()}, "Bo", "we saw Dov in New Delhi " * 5]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_backend, "cache_folder", lambda _: tmp_path)


def test_export_matches_torch_and_ships_its_graphs(ner, checkpoint, twitter, tmp_path, monkeypatch, capsys):
    exact = load_pipeline(checkpoint, backend="onnx", box_threshold=0)
    assert exact(POSTS) == [about(found) for found in ner(POSTS)]
    assert exact("Bo") == about(ner("Bo"))
    assert main(["export", "--model", checkpoint, "--output_dir", f"{tmp_path}/out", "--data_dir", str(twitter)]) == 0
    assert "exported_f1" in capsys.readouterr().out
    monkeypatch.setattr(onnx_backend, "cache_folder", None)
    found = load_pipeline(f"{tmp_path}/out", backend="onnx-int8", box_threshold=0)(POSTS[0])
    assert names(found) == names(ner(POSTS[0])) and found[0]["box"] is not None


def test_the_published_design_exports_too():
    design = {"encoding": "joint", "reader": "multi-ner", "heads": "per-type", "fusion": True, "max_span_width": 2}
    ner = tiny.pipeline(grounder_kind="one-stage", threshold=0.0, nested=True, box_threshold=1.0, **design)
    exported = MnerPipeline(ner.model, processor=ner.processor, backend="onnx")
    assert exported(POSTS) == [about(found) for found in ner(POSTS)]


def test_a_backend_refuses_what_it_cannot_do(checkpoint):
    with pytest.raises(ValueError, match="accepted: torch, onnx, onnx-int8"):
        load_pipeline(checkpoint, backend="tensorrt")
    with pytest.raises(ValueError, match="float32 model on the CPU"):
        load_pipeline(checkpoint, backend="onnx", dtype="bfloat16")
