import json

import pytest
import torch
from peft import PeftModel

import mner
from mner.data.corpora.rows import text_row
from mner.inference.installed_pipeline import load_pipeline
from mner.training.readers.span_width import fitting_width
from mner.training.recipe import load_recipe
from mner_command import main
from support import tiny
from support.corpora import write_json_lines

pytestmark = pytest.mark.slow
RUINOUS = {"learning_rate": 1.0, "head_learning_rate": 1.0, "warmup_steps": 0, "max_steps": 2, "grounder": "none"}
STILL = {"learning_rate": 0, "head_learning_rate": 0, "max_steps": 1}


def weights(model):
    return {name: weight for name, weight in model.state_dict().items() if not name.startswith(("grounder", "linker"))}


@pytest.mark.parametrize("more", [{"lora_rank": 0, "eval_strategy": "no"}, {"lora_rank": 2}], ids=["whole", "LoRA"])
def test_the_starting_model_wins_if_training_makes_it_worse(checkpoint, twitter, tmp_path, capsys, more):
    given = RUINOUS | more | {"init_from": checkpoint, "data_dir": twitter, "output_dir": tmp_path}
    assert main(["train", "own-data", *(f"--{name}={value}" for name, value in given.items())]) == 0
    printed = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert printed["dev"]["f1"] == printed["start_dev"]["f1"] == 100 > printed["trained_dev"]["f1"]
    start, saved = mner.MnerModel.from_pretrained(checkpoint), mner.MnerModel.from_pretrained(tmp_path)
    torch.testing.assert_close(weights(saved), weights(start))
    if more["lora_rank"]:
        adapted = PeftModel.from_pretrained(start, tmp_path / "adapter").merge_and_unload()
        torch.testing.assert_close(weights(adapted), weights(saved))


def test_a_start_that_lacks_a_type_is_no_rival(checkpoint, twitter, tmp_path):
    types = ["PER", "LOC", "ORG", "day"]
    record = mner.train(
        "own-data", init_from=checkpoint, data_dir=twitter, output_dir=tmp_path, entity_types=types, **RUINOUS
    )
    assert "start_dev" not in record and record["best_step"] > 0


@pytest.mark.parametrize("reader", ["mrc-mner", "open"])
@pytest.mark.parametrize(("given", "width"), [({}, 8), ({"max_span_width": 3}, 3)])
def test_the_width_follows_the_data_and_its_embedding_carries_over(tmp_path, reader, given, width):
    start = tiny.pipeline(reader=reader)
    [(name, learned)] = [pair for pair in start.model.named_parameters() if pair[0].endswith("width.weight")]
    torch.nn.init.normal_(learned)
    start.save_pretrained(tmp_path / "start")
    posts = [{"text": f"Bank of a b c d e f {number}", "entities": [[0, 19, "ORG"]]} for number in range(3)]
    write_json_lines(tmp_path / "data" / "train.jsonl", posts)
    places = {"init_from": tmp_path / "start", "data_dir": tmp_path / "data", "output_dir": tmp_path / "out"}
    mner.train("own-data", **STILL | places | given)
    tuned = load_pipeline(str(tmp_path / "out"), threshold=0, nested=True)
    assert max(len(entity["word"].split()) for entity in tuned(posts[0]["text"])) == width
    assert torch.equal(tuned.model.get_parameter(name), learned[[0, 1, 2, 3, 4, 4, 4, 4][:width]])


def test_a_span_that_no_window_is_sure_to_hold_widens_nothing():
    row = text_row("1", "a " * 100, [(0, 39, "X"), (0, 199, "X")])
    assert fitting_width([row], 12, max_length=96, keep_urls=False, running_text=True) == 20


def test_a_new_model_reads_running_text_unless_it_is_a_papers(ner):
    assert ner.processor.running_text
    for name in ("ace2004", "ace2005", "conll2003", "genia", "twitter2015", "twitter2017"):
        assert not load_recipe(f"paper/{name}").run.running_text
