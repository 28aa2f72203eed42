from dataclasses import MISSING, fields
from importlib.resources import files
from pathlib import Path

import pytest
from transformers import TrainingArguments

import mner
from mner.data.corpora.catalog import BUILDERS, FOLDER_NAMES, load_corpus
from mner.scripts.train import parse_overrides
from mner.training.recipe import load_recipe
from mner.training.splits import make_splits
from support.boxed import write_boxed_posts
from support.corpora import write_twitter
from support.recipes import tiny_parts, write_corpus

FOLDER = Path(str(files("mner.recipes")))
RECIPES = sorted(path.relative_to(FOLDER).with_suffix("").as_posix() for path in FOLDER.rglob("*.yaml"))


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_takes_a_step(name, parts, twitter, flickr, checkpoint, tmp_path, monkeypatch):
    recipe = load_recipe(name)
    run, swaps = recipe.run, tiny_parts(recipe.run, parts, checkpoint) | {"data_dir": twitter}
    if run.task == "grounding":
        swaps |= {"corpus": "flickr30k_phrases", "data_dir": flickr}
    elif run.task == "linking":
        swaps |= {
            "data_dir": write_boxed_posts(tmp_path / "posts"),
            "keep_out": [],
            "linker": "new",
            "corpus": "own",
            "dev_corpus": [],
            "picture_backend": "torch",
        }
    elif run.visual_prompts:
        swaps["entity_types"] = [*run.visual_prompts, "PER", "LOC", "ORG"]
        swaps["data_dir"] = flickr if run.corpus == "flickr30k_entities" else twitter
    elif len(recipe.corpora) > 1:
        swaps |= {
            "data_dir": tmp_path / "data",
            "keep_out": [],
            "posts_from": {},
            "teacher": run.teacher and checkpoint,
        }
        for own in ("tweets_labelled", "posts_written"):
            monkeypatch.setitem(BUILDERS, own, BUILDERS["own"])
        monkeypatch.delitem(FOLDER_NAMES, "tweets_labelled")  # its stand-in cannot share the unlabelled tweets' folder
        unlabelled = [run.unlabelled] if isinstance(run.unlabelled, str) else run.unlabelled
        for at, corpus in enumerate(dict.fromkeys(recipe.corpora + run.dev_corpus + unlabelled * bool(run.teacher))):
            write_corpus(tmp_path / "data", corpus, at)
    few = {"max_train_posts": 4, "cache_dir": tmp_path / "cache"}
    record = mner.train(name, output_dir=tmp_path / "out", **swaps | few)
    assert (tmp_path / "out" / "model.safetensors").exists()
    if run.task == "linking":
        assert record["data"][swaps.get("corpus", recipe.corpora[0])]["train_posts"] == 4
    else:
        [[step, loss]] = record["curves"]["training loss"]
        assert step == 1 and loss > 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("epochs: 3", "unknown setting 'epochs'"),
        ("fusion: maybe", "r.yaml: fusion: Input should be a valid boolean.* got 'maybe'"),
        ("task: tagging", "task: Input should be 'ner', 'open', 'linking' or 'grounding'"),
        ("posts_from: {btc: 0}", "posts_from: Input should be greater than 0, got 0"),
        ("corpus: [own, 2015]", "got 2015; put it in quotes"),
        ("seed: 1\nseed: 2", "line 2: seed is set twice"),
        ("entity_types: [PER, NO]", "put it in quotes"),
        ("- a", "setting: value"),
        ("a: [", "not valid YAML"),
    ],
)
def test_bad_recipes(tmp_path, content, message):
    (tmp_path / "r.yaml").write_text(content)
    with pytest.raises(ValueError, match=message):
        load_recipe(tmp_path / "r.yaml")


def test_yaml_oddities_and_flags(tmp_path):
    (tmp_path / "r.yaml").write_bytes("\ufefflearning_rate: 1e-4\r\neval_strategy: no\r\nseed: 1\r\n".encode())
    flags = parse_overrides(["--seed", "2", "--fusion", "--output_dir=2024", "--queries", "{A: b}"])
    assert load_recipe(tmp_path / "r.yaml", flags).given == {
        "learning_rate": 1e-4,
        "eval_strategy": "no",
        "seed": 2,
        "fusion": True,
        "output_dir": "2024",
        "queries": {"A": "b"},
    }


def test_each_setting_of_the_trainer_takes_its_default():
    defaults = {item.name: item.default for item in fields(TrainingArguments) if item.init}
    defaults = {name: value for name, value in defaults.items() if value is not MISSING}
    assert load_recipe("own-boxes", defaults).trainer == defaults


def test_another_sample_seed_gives_other_training_posts_and_the_same_dev(tmp_path):
    corpora = [load_corpus("twitter2017", write_twitter(tmp_path, images=False))]
    few = {"max_train_posts": 5, "max_dev_posts": 3}
    one, other = (make_splits(load_recipe("twitter2017", few | {"sample_seed": seed}), corpora) for seed in (0, 1))
    assert one.train != other.train and one.dev == other.dev
