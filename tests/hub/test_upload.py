import shutil
from pathlib import Path

import pytest
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from mner.hub.editable_files import EDITABLE
from mner.hub.upload import checkpoint_files
from mner_command import main
from support import tiny
from support.servers import stand_in_hub

V1 = Path(__file__).parents[1] / "released" / "v1" / "checkpoint"


@pytest.fixture
def hub(monkeypatch):
    with stand_in_hub(monkeypatch) as hub:
        yield hub


@pytest.fixture
def saved(tmp_path):
    tiny.pipeline(grounder_kind="owlvit", linker=True).save_pretrained(tmp_path / "model", max_shard_size="200KB")
    return tmp_path / "model"


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_push_uploads_all_of_the_checkpoint_and_nothing_else_privately(hub, saved, capsys):
    (saved / "onnx").mkdir()
    (saved / "onnx" / "text.onnx").write_bytes(b"graph")
    own = contents(saved)
    (saved / "checkpoint-5").mkdir()
    for name in (".env", "train.jsonl", "notes.py", "model_old.safetensors.bak", "checkpoint-5/config.json"):
        (saved / name).write_text("mine")
    assert main(["push", "team/model", "--model", str(saved)]) == 0
    assert hub.files == own and hub.private is True
    assert "not uploaded: .env, checkpoint-5," in capsys.readouterr().out


def test_push_needs_a_model(hub, capsys):
    with pytest.raises(SystemExit):
        main(["push", "team/model"])
    assert "required: --model" in capsys.readouterr().err


def test_nothing_goes_to_a_public_repo_unless_that_is_meant(hub, saved):
    assert main(["push", "team/model", "--model", str(saved), "--public"]) == 0
    assert hub.private is False
    hub.files = {}
    with pytest.raises(ValueError, match="exists and is public"):
        tiny.pipeline().push_to_hub("team/model")
    assert hub.files == {}
    tiny.pipeline().push_to_hub("team/model", private=False)
    assert b"\nlicense: unknown\n" in hub.files["README.md"]


def test_a_card_that_was_edited_on_the_hub_stays(hub):
    hub.files = {"README.md": b"---\nlicense: mit\n---\n"}
    for name in ("first", "second"):
        tiny.pipeline(queries={name: name}).push_to_hub("team/model")
        assert f"| {name} |".encode() in hub.files["README.md"]
    hub.files["README.md"] = edited = hub.files["README.md"].replace(b"Finds", b"Our model finds")
    tiny.pipeline(queries={"third": "third"}).push_to_hub("team/model")
    assert hub.files["README.md"] == edited and b"third" in hub.files["config.json"]


@pytest.mark.parametrize("name", EDITABLE)
@pytest.mark.parametrize("edit", ["# mine\n{}", "{}# mine\n"], ids=["above", "below"])
def test_saving_again_keeps_an_edited_file(tmp_path, name, edit):
    tiny.pipeline().save_pretrained(tmp_path)
    (tmp_path / name).write_text(edited := edit.format((tmp_path / name).read_text()))
    tiny.pipeline(queries={"car": "a car"}).save_pretrained(tmp_path)
    assert (tmp_path / name).read_text() == edited
    assert ("| car |" in (tmp_path / "README.md").read_text()) == (name != "README.md")


def test_windows_line_ends_are_no_edit(tmp_path):
    tiny.pipeline().save_pretrained(tmp_path)
    (card := tmp_path / "README.md").write_bytes(card.read_bytes().replace(b"\n", b"\r\n"))
    tiny.pipeline(queries={"car": "a car"}).save_pretrained(tmp_path)
    assert "| car |" in card.read_text()


def test_the_code_of_an_earlier_release_is_neither_run_nor_uploaded(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder = shutil.copytree(V1, tmp_path / "model")
    assert {path.name for path in V1.glob("*.py")} <= checkpoint_files(folder)
    for path in [*folder.glob("*.py"), folder / "retired.py"]:
        path.write_text("import no_such_library\n")
    tiny.pipeline().save_pretrained(folder)
    assert "retired.py" not in checkpoint_files(folder) and (folder / "retired.py").exists()
    assert get_class_from_dynamic_module("mner_entry.MnerModel", folder).from_pretrained(folder).config.entity_types
