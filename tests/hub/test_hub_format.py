import json
import logging
import os
import re
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file, save
from transformers import AutoModel, AutoProcessor, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

import mner
from mner.evaluation.hardware import write_result
from mner.hub.remote_code import remote_sources
from mner.inference.installed_pipeline import load_pipeline
from mner.modeling import fast_linear
from support import tiny
from support.batches import about
from support.corpora import picture
from support.processes import WITHOUT_MNER, python
from support.servers import stand_in_hub

POST = "Ada Quill visits Oslo today"
SNIPPET = re.search(
    r"```python\n(inputs = .*?)```", (Path(__file__).parents[2] / "docs/hub.md").read_text(), re.DOTALL
)[1]
REMOTE_USER = f"""{WITHOUT_MNER}
import json, os
from transformers import AutoModel, AutoProcessor, pipeline
model = AutoModel.from_pretrained("team/model", trust_remote_code=True)
processor = AutoProcessor.from_pretrained("team/model", trust_remote_code=True)
assert type(model).__module__.startswith("transformers_modules.") and isinstance(model.config, model.config_class)
{SNIPPET}
pipeline(model="team/model", trust_remote_code=True).save_pretrained("copy")
import huggingface_hub.constants
huggingface_hub.constants.HF_HUB_OFFLINE = True
ner = pipeline("multimodal-ner", model="copy", trust_remote_code=True)
print(json.dumps([entities, ner({POST!r}, image="hopper.jpg", labels=["town"])]))
"""


@pytest.fixture
def hub(monkeypatch):
    with stand_in_hub(monkeypatch) as hub:
        yield hub


@pytest.mark.slow
def test_a_pushed_checkpoint_runs_without_the_package_or_the_ocr_library(hub, tmp_path, monkeypatch):
    ner = tiny.pipeline(reader="open", grounder_kind="owlvit", linker=True, threshold=0.0, box_threshold=0.0)
    ner.push_to_hub("team/model")
    picture().save(tmp_path / "hopper.jpg")
    local = {"HF_ENDPOINT": hub.address, "HF_HUB_DISABLE_XET": 1, "HF_HOME": tmp_path / "empty"}
    done = python("-c", REMOTE_USER, cwd=tmp_path, **local)
    monkeypatch.setattr("mner.perception.ocr.load_networks", lambda *_: None)
    by_steps, by_pipeline = json.loads(done.stdout)
    assert by_steps == [about(ner("Grace Hopper joined the US Navy", image=tmp_path / "hopper.jpg"))]
    assert by_pipeline == about(ner(POST, image=tmp_path / "hopper.jpg", labels=["town"]))
    assert any(entity["box"] for entity in by_pipeline) and "pip install rapidocr" in done.stderr


def test_training_uploads_the_final_checkpoint_and_saves_no_token(hub, quick, tmp_path):
    secret = "hf_" + "s3cret" * 4
    pushing = {"push_to_hub": True, "hub_token": secret, "hub_model_id": "team/model"}
    mner.train("twitter2017", output_dir=tmp_path / "run", max_steps=2, **quick | pushing)
    assert hub.private
    saved = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(secret.encode() in content for content in [*saved, *hub.files.values()])
    for name, content in hub.files.items():
        (tmp_path / "down" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "down" / name).write_bytes(content)
    down, run = (load_pipeline(str(tmp_path / name), threshold=0, box_threshold=0) for name in ("down", "run"))
    assert down(POST, image=picture()) == run(POST, image=picture())


def test_a_result_file_holds_no_token(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["mner", "train", "--hub_token", "hf_a", "--hub_token=hf_b", f"{tmp_path}/x"])
    write_result(tmp_path / "r.json", {})
    assert (
        json.loads((tmp_path / "r.json").read_text())["command"] == "mner train --hub_token SECRET --hub_token=SECRET x"
    )


def test_a_model_with_no_task_gets_our_pipeline(checkpoint):
    assert type(pipeline(model=checkpoint)) is mner.MnerPipeline


def test_reading_the_table_of_tasks_builds_nothing(checkpoint, monkeypatch, capfd, caplog):
    built = []
    monkeypatch.setattr(mner, "builtin", lambda name: built.append(name) or checkpoint)
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    assert PIPELINE_REGISTRY.supported_tasks["multimodal-ner"]["default"]["model"] and not built
    assert pipeline("multimodal-ner").model.name_or_path == checkpoint and built == ["auto"]
    assert capfd.readouterr().err == caplog.text == ""


def test_two_modules_with_one_base_name_are_refused(tmp_path, monkeypatch):
    for name, source in {"entry": "from .a.twin import x\nfrom .b.twin import x", "a/twin": "", "b/twin": ""}.items():
        (tmp_path / "twins" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "twins" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="would both be exported as twin.py"):
        remote_sources("twins.entry")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("tokenizer_config.json", None, "has no tokenizer_config.json"),
        ("grounder_tokenizer/tokenizer.json", None, "has no grounder_tokenizer/tokenizer.json"),
        ("tokenizer.json", b'{"version": "1', "tokenizer.json is cut short"),
        ("model.safetensors", b"\xff" * 7, "model.safetensors is cut short .* again"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("model.safetensors", "without the reader", "lacks .* weights, such as reader"),
    ],
)
def test_a_damaged_checkpoint_is_refused_by_name(ner, tmp_path, name, content, message):
    ner.save_pretrained(tmp_path)
    if isinstance(content, str):
        weights = {key: weight.clone() for key, weight in load_file(tmp_path / name).items() if "reader" not in key}
        content = save(weights, {"format": "pt"})
    (tmp_path / name).unlink() if content is None else (tmp_path / name).write_bytes(content)
    with pytest.raises((OSError, ValueError), match=message):
        pipeline("multimodal-ner", model=str(tmp_path))


def test_saved_weights_follow_the_umask(ner, tmp_path):
    before = os.umask(0o027)
    try:
        ner.save_pretrained(tmp_path)
    finally:
        os.umask(before)
    assert (tmp_path / "model.safetensors").stat().st_mode & 0o777 == 0o640


def test_a_torch_without_the_private_parts_takes_the_plain_path(monkeypatch):
    ner, layer = tiny.pipeline(threshold=0.0), torch.nn.Linear(256, 256)
    expected = ner(POST)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", None, raising=False)
    monkeypatch.setattr(torch.nn.Parameter, "_version", property(), raising=False)
    monkeypatch.setattr(fast_linear, "_kernel_works", fast_linear._kernel_works.__wrapped__)
    with torch.no_grad(), fast_linear.fast_linear(torch.device("cpu")):
        torch.testing.assert_close(layer(torch.eye(256)), layer.weight.T + layer.bias)
    assert ner(POST) == expected


@pytest.mark.parametrize("design", [{"linker": True}, {"fusion": True}, {"fusion": True, "encoding": "joint"}], ids=str)
def test_processor_model_and_post_processing_give_the_pipelines_result(design):
    ner = tiny.pipeline(grounder_kind="owlvit", threshold=0.0, box_threshold=0.0, max_length=64, **design)
    texts, images = (
        [POST, "", "we saw Bo " * 30, "Dov"],
        [[picture(colour="blue"), picture()], picture(), picture(), None],
    )
    inputs = ner.processor(text=texts, images=images, return_tensors="pt").to("cpu")
    found = ner.processor.post_process_entities(ner.model(**inputs), inputs, model=ner.model)
    expected = ner([{"text": text, "image": image} for text, image in zip(texts, images, strict=True)])
    assert found == [about(entities) for entities in expected] and any(entity["box"] for entity in found[0])
    assert inputs["pixel_values"].shape == (4, 3, 64, 64)


def test_the_processor_refuses_what_it_would_drop(ner):
    with pytest.raises(ValueError, match="2 texts and 1 images"):
        ner.processor(["a", "b"], images=[picture()])
    with pytest.raises(ValueError, match="no grounder"):
        tiny.pipeline().processor("a", images=picture())


def test_the_installed_classes_need_no_trust_flag(checkpoint):
    assert type(AutoModel.from_pretrained(checkpoint)) is mner.MnerModel
    assert type(AutoProcessor.from_pretrained(checkpoint)) is mner.MnerProcessor
    assert type(pipeline("multimodal-ner", model=checkpoint)) is mner.MnerPipeline


def test_options_are_saved_as_defaults(checkpoint, tmp_path):
    chosen = {"threshold": 0.3, "box_threshold": 0.7, "nested": True, "handles": False, "entity_types": ["LOC"]}
    load_pipeline(checkpoint, **chosen).save_pretrained(tmp_path)
    assert {name: getattr(load_pipeline(str(tmp_path)).options(), name) for name in chosen} == chosen


def test_the_card_has_scores_terms_curves_and_a_snippet_that_runs(ner, tmp_path, capsys):
    ner.save_pretrained(tmp_path)
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.eval_results[0].metric_value == round(ner.model.config.provenance["dev"]["f1"], 2)
    assert card.data.license == "other"
    assert "Lu et al." in card.text and "not face recognition" in card.text
    assert (tmp_path / re.search(r"\]\((.+png)\)", card.text)[1]).exists()
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1].replace("PATH_OR_HUB_ID", str(tmp_path)))
    assert capsys.readouterr().out.startswith("[")


def test_markup_stays_text_in_the_card(tmp_path):
    ner, card = tiny.pipeline(queries={"<b>|x": "[a](b)"}), tmp_path / "README.md"
    ner.save_pretrained(tmp_path)
    assert "| &#60;b&#62;&#124;x | &#91;a&#93;(b) |" in card.read_text()


@pytest.mark.parametrize("name", ["base", "large", "open"])
def test_a_checkpoint_folder_wins_over_a_built_in_model_of_its_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.pipeline().save_pretrained(name)
    assert load_pipeline(name).model.name_or_path == name


def test_a_wrong_model_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no config.json"):
        load_pipeline(str(tmp_path))
    with pytest.raises(FileNotFoundError, match="a folder or a Hub id"):
        load_pipeline(str(tmp_path / "absent"))
