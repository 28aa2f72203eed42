import json
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file

import mner
from mner.hub.builtin import pack as packing
from mner.hub.builtin.assemble import HERE, MANIFEST, WEIGHTS
from support.servers import COMMIT, stand_in_hub


def test_a_retrained_model_keeps_its_base_models_revision(tmp_path, monkeypatch):
    monkeypatch.delattr(packing, "snapshot_download")
    target, run = shutil.copytree(HERE / "small", tmp_path / "small"), tmp_path / "run"
    before = json.loads((target / MANIFEST).read_text())
    (run / packing.ADAPTER_FOLDER).mkdir(parents=True)
    shutil.copy(target / WEIGHTS, run / packing.ADAPTER_FOLDER / packing.ADAPTER_WEIGHTS)
    (run / "config.json").write_text(json.dumps(before["config"] | {"threshold": 0.123}))
    (run / "processor_config.json").write_text(json.dumps(before["processor"]))
    packing.pack(run, target, [])
    after = json.loads((target / MANIFEST).read_text())
    assert after["base_model"] == before["base_model"] and after["config"]["threshold"] == 0.123
    assert load_file(target / WEIGHTS).keys() == load_file(HERE / "small" / WEIGHTS).keys()
    weights = load_file(target / WEIGHTS)
    save_file(
        {key: 3 * weight for key, weight in weights.items()}, run / packing.ADAPTER_FOLDER / packing.ADAPTER_WEIGHTS
    )
    packing.pack(run, target, [], share=0.5)
    torch.testing.assert_close(load_file(target / WEIGHTS), {key: 2 * weight for key, weight in weights.items()})


@pytest.mark.slow
def test_packing_pins_the_revision_that_the_run_loaded(quick, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    with stand_in_hub(monkeypatch) as hub:
        hub.files = {path.name: path.read_bytes() for path in Path(quick["encoder"]).iterdir()}
        settings = quick | {"encoder": "team/model", "grounder": "none", "lora_rank": 2, "max_steps": 1}
        mner.train("twitter2017", output_dir=tmp_path / "first", **settings)
        monkeypatch.setattr("support.servers.COMMIT", "b" * 40)  # the Hub moves on
        second = {"init_from": tmp_path / "first", "data_dir": quick["data_dir"], "lora_rank": 2, "max_steps": 1}
        mner.train("own-data", output_dir=tmp_path / "second", **second)
        (target := tmp_path / "builtin" / "mine").mkdir(parents=True)
        (target / MANIFEST).write_text(json.dumps({"base_model": {"repo": "team/model", "revision": "c" * 40}}))
        packing.pack(tmp_path / "second", target, [])
    assert json.loads((target / MANIFEST).read_text())["base_model"]["revision"] == COMMIT
