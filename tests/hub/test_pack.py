import json
import shutil

from safetensors.torch import load_file

from mner.hub.builtin import pack as packing
from mner.hub.builtin.assemble import HERE, MANIFEST, WEIGHTS


def test_a_retrained_model_keeps_its_base_models_revision(tmp_path, monkeypatch):
    monkeypatch.delattr(packing, "model_info")  # the Hub's newest revision must not be asked for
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
