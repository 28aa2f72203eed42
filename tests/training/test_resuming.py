import os
import resource
import shutil
from pathlib import Path

import datasets
import pytest
import torch
from safetensors.torch import load_file
from transformers import Trainer

import mner
from mner_command import main
from support.corpora import picture, write_json_lines

pytestmark = pytest.mark.slow


def write_posts(folder, kind, things=("Fiat", "Volvo", "Saab", "Audi")):
    posts = [{"text": f"Bo has {one}", "entities": [[7, 7 + len(one), kind]], "image": "a.png"} for one in things]
    write_json_lines(folder / "train.jsonl", posts)
    picture().save(folder / "a.png")
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def settings(quick, tmp_path):
    places = {"data_dir": write_posts(tmp_path / "cars", "car"), "output_dir": tmp_path / "out"}
    return quick | places | {"corpus": "own", "grounder": "none", "max_steps": 2}


@pytest.fixture
def train(settings):
    return lambda *dataset, **more: mner.train("twitter2017", *dataset, **settings | more)


def test_another_run_is_refused_by_what_differs_and_the_folder_is_untouched(train, tmp_path):
    train()
    before = contents(tmp_path / "out")
    with pytest.raises(FileExistsError, match="holds a model; choose a new output_dir$"):
        train()
    picture(colour="blue").save(shutil.copytree(tmp_path / "cars", tmp_path / "blue") / "a.png")
    for changed, named in [
        ({"data_dir": write_posts(tmp_path / "meds", "drug")}, r"the types \(\['car'\] then, \['drug'\] now\)"),
        ({"data_dir": write_posts(tmp_path / "more", "car", ["Kia", "Opel"])}, "in the files of own"),
        ({"data_dir": tmp_path / "blue"}, "in the images of own"),
        ({"learning_rate": 1.0}, r"in learning_rate \(0.003 then, 1.0 now\)"),
        ({"lora_rank": 2}, r"in lora_rank \(the default then, 2 now\)"),
    ]:
        for resume in (True, tmp_path / "out" / "checkpoint-2"):
            with pytest.raises(ValueError, match=named):
                train(resume_from_checkpoint=resume, **changed)
    elsewhere = shutil.copytree(tmp_path / "out", tmp_path / "other") / "checkpoint-2"
    with pytest.raises(FileExistsError, match="holds a model"):
        train(resume_from_checkpoint=elsewhere)
    assert contents(tmp_path / "out") == before


def test_a_run_may_be_made_longer_and_its_data_moved(train, tmp_path):
    train()
    moved = (tmp_path / "cars").rename(tmp_path / "moved")
    assert train(resume_from_checkpoint=True, data_dir=moved, max_steps=3, logging_steps=1)["steps"] == 3


def test_a_dataset_in_memory_is_known_by_its_contents(train):
    def posts(name):
        return datasets.Dataset.from_dict({"tokens": [["Bo"], [name]], "ner_tags": [["B-PER"]] * 2})

    train(posts("Dov"))
    assert train(posts("Dov"), resume_from_checkpoint=True, max_steps=3)["steps"] == 3
    with pytest.raises(ValueError, match="the files of own"):
        train(posts("Ada"), resume_from_checkpoint=True)


@pytest.mark.parametrize("killed_at", [1, 3])
def test_a_run_killed_while_it_saves_goes_on_from_the_last_whole_checkpoint(train, tmp_path, monkeypatch, killed_at):
    save, steps, training_step = Trainer._save_rng_state, [], Trainer.training_step

    def killed(trainer, folder):
        save(trainer, folder)
        if trainer.state.global_step == killed_at:
            os.truncate(Path(folder, "optimizer.pt"), 100)
            Path(folder, "trainer_state.json").write_text('{"best_global_step": 1, "glo')
            raise KeyboardInterrupt

    train(max_steps=4, output_dir=tmp_path / "whole", load_best_model_at_end=False)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_save_rng_state", killed)
        train(max_steps=4, load_best_model_at_end=False)
    with pytest.raises(FileExistsError, match="add --resume_from_checkpoint true"):
        train(max_steps=4)
    monkeypatch.setattr(Trainer, "training_step", lambda *given: steps.append(1) or training_step(*given))
    train(max_steps=4, load_best_model_at_end=False, resume_from_checkpoint=True)
    assert len(steps) == 5 - killed_at
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("out", "whole")))


@pytest.mark.parametrize(("share", "cause"), [(0.5, "File too large"), (1.2, "the disk may be full")])
def test_a_write_that_fails_gives_one_line(train, settings, tmp_path, capsys, share, cause):
    """The weights are written by safetensors, and the optimizer's state, which is twice as large, by torch."""
    train(output_dir=tmp_path / "whole")
    room, limits = (tmp_path / "whole/model.safetensors").stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * room), limits[1]))
    try:
        status = main(["train", "twitter2017", *(f"--{name}={value}" for name, value in settings.items())])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and f"error: a file could not be written ({cause}); make room" in capsys.readouterr().err
    assert train(resume_from_checkpoint=True)["steps"] == 2


def test_a_report_replaces_only_an_earlier_report(settings, tmp_path, capsys):
    flags = [f"--{name}={value}" for name, value in settings.items()]
    for resume in ([], ["--resume_from_checkpoint"]):
        assert main(["train", "twitter2017", *flags, "--report", str(tmp_path / "r.json"), *resume]) == 0
    (tmp_path / "r.json").write_text("[]")
    with pytest.raises(SystemExit):
        main(["train", "twitter2017", *flags, "--report", str(tmp_path / "r.json")])
    assert "is no result of mner" in capsys.readouterr().err
