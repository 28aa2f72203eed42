import json
import re

import pytest
from huggingface_hub import ModelCard
from transformers import AutoModel, AutoProcessor, pipeline

import mner
from mner.hub.model_card import GENERATED
from mner.inference.installed_pipeline import load_pipeline
from support import tiny
from support.batches import about
from support.corpora import picture
from support.processes import MNER, WITHOUT_MNER, python
from support.servers import StandInHub, serving

POST = "Ada Quill visits Oslo today"
REMOTE_USER = f"""{WITHOUT_MNER}
import json
from transformers import AutoModel, AutoProcessor, pipeline
source, image, copy = sys.argv[1:]
model = AutoModel.from_pretrained(source, trust_remote_code=True)
assert type(model).__module__.startswith("transformers_modules.") and isinstance(model.config, model.config_class)
assert model(**AutoProcessor.from_pretrained(source, trust_remote_code=True)("Bo")).span_scores.shape[:2] == (1, 3)
pipeline("multimodal-ner", model=source, trust_remote_code=True).save_pretrained(copy)
print(json.dumps(pipeline("multimodal-ner", model=copy, trust_remote_code=True)({POST!r}, image=image)))
"""


def without_the_package(source, folder, **environment):
    picture().save(folder / "photo.png")
    done = python("-c", REMOTE_USER, source, "photo.png", "copy", cwd=folder, HF_HOME=folder / "empty", **environment)
    return json.loads(done.stdout)


def test_a_checkpoint_runs_offline_without_the_package(ner, tmp_path):
    ner.save_pretrained(tmp_path / "model")
    assert without_the_package("model", tmp_path, HF_HUB_OFFLINE=1) == about(ner(POST, image=picture()))


def test_push_then_load_by_repo_id(ner, tmp_path):
    ner.save_pretrained(tmp_path / "model")
    hub = StandInHub()
    with serving(hub) as hub.address:
        local = {"HF_ENDPOINT": hub.address, "HF_HUB_DISABLE_XET": 1, "HF_TOKEN": "stand-in"}
        python(*MNER, "push", "team/model", "--model", tmp_path / "model", HF_HOME=tmp_path / "home", **local)
        assert {"README.md", "model.safetensors", "processor_config.json", "mner_entry.py"} <= hub.files.keys()
        assert without_the_package("team/model", tmp_path, **local) == about(ner(POST, image=picture()))


def test_the_installed_classes_need_no_trust_flag(checkpoint):
    assert type(AutoModel.from_pretrained(checkpoint)) is mner.MnerModel
    assert type(AutoProcessor.from_pretrained(checkpoint)) is mner.MnerProcessor
    assert type(pipeline("multimodal-ner", model=checkpoint)) is mner.MnerPipeline


def test_options_are_saved_as_defaults(checkpoint, tmp_path):
    chosen = {"threshold": 0.3, "box_threshold": 0.7, "nested": True, "handles": False, "entity_types": ["LOC"]}
    load_pipeline(checkpoint, **chosen).save_pretrained(tmp_path)
    assert vars(load_pipeline(str(tmp_path)).options()) == chosen | {"batch_size": None}


def test_the_card_has_scores_terms_curves_and_a_snippet_that_runs(ner, tmp_path, capsys):
    ner.save_pretrained(tmp_path)
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.eval_results[0].metric_value == round(ner.model.config.provenance["dev"]["f1"], 2)
    assert "Lu et al." in card.text and "not face recognition" in card.text
    assert (tmp_path / re.search(r"\]\((.+png)\)", card.text)[1]).exists()
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1].replace("PATH_OR_HUB_ID", str(tmp_path)))
    assert capsys.readouterr().out.startswith("[")


def test_markup_stays_text_in_the_card_and_edits_are_kept(tmp_path):
    ner, card = tiny.pipeline(queries={"<b>|x": "[a](b)"}), tmp_path / "README.md"
    ner.save_pretrained(tmp_path)
    assert "| &#60;b&#62;&#124;x | &#91;a&#93;(b) |" in card.read_text()
    card.write_text(edited := card.read_text().replace(GENERATED, "mine"))
    ner.save_pretrained(tmp_path)
    assert card.read_text() == edited


def test_a_wrong_model_path_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no config.json"):
        load_pipeline(str(tmp_path))
    with pytest.raises(FileNotFoundError, match="a folder or a Hub id"):
        load_pipeline(str(tmp_path / "absent"))
