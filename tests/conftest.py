import os
from pathlib import Path

# The processes that tests start run this checkout too.
os.environ["PYTHONPATH"] = os.pathsep.join(str(Path(__file__).parent / part) for part in ("working_tree", "../src"))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # tiny models gain nothing from threads, and tests run side by side
os.environ.update(HF_UPDATE_DOWNLOAD_COUNTS="0", HF_HUB_DISABLE_TELEMETRY="1", GRADIO_ANALYTICS_ENABLED="False")

import datasets
import pytest
from hypothesis import settings

import mner
from mner.inference.installed_pipeline import load_pipeline
from support import corpora, tiny

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_datasets_cache(tmp_path_factory):
    datasets.config.HF_DATASETS_CACHE = os.environ["HF_DATASETS_CACHE"] = str(tmp_path_factory.mktemp("datasets"))


@pytest.fixture(scope="session", autouse=True)
def short_fits_and_one_export_a_graph(tmp_path_factory):
    graphs = tmp_path_factory.getbasetemp()
    graphs = graphs.parent if "PYTEST_XDIST_WORKER" in os.environ else graphs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mner.inference.backends.onnx_graphs.cache_folder", lambda _: graphs)
        patch.setattr("mner.data.overwriting.cache_folder", lambda _: graphs)
        patch.setattr("mner.training.linker.scorer_fitting.STEPS", 150)
        yield


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    return tiny.save_pretrained_parts(tmp_path_factory.mktemp("parts"))


@pytest.fixture(scope="session")
def twitter(tmp_path_factory):
    return corpora.write_twitter(tmp_path_factory.mktemp("posts"))


@pytest.fixture(scope="session")
def flickr(tmp_path_factory):
    return corpora.write_flickr(tmp_path_factory.mktemp("captions"))


@pytest.fixture(scope="session")
def quick(parts, twitter, tmp_path_factory):
    """Settings that train a tiny reader on the invented tweets."""
    return parts | {
        "data_dir": twitter,
        "grounder": "owlvit",
        "cache_dir": tmp_path_factory.mktemp("regions"),
        "reader_size": 24,
        "match_size": 16,
        "learning_rate": 3e-3,
        "head_learning_rate": 1e-2,
        "per_device_train_batch_size": 8,
        "disable_tqdm": True,
    }


@pytest.fixture(scope="session")
def checkpoint(quick, tmp_path_factory):
    """Like what ships, but tiny: it reads the invented tweets as running text, and has a linker of set weights."""
    folder = tmp_path_factory.mktemp("trained")
    steps = {"max_steps": 120, "eval_strategy": "steps", "eval_steps": 60}
    mner.train("twitter2017", output_dir=folder, running_text=True, **steps | quick)
    ner = load_pipeline(str(folder))
    ner.model.set_linker(tiny.linker_with(tiny.CUE_WEIGHTS))
    ner.processor.set_matcher_tokenizer(tiny.tokenizer())
    ner.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def ner(checkpoint):
    """A random grounder sees people nowhere or everywhere, so the pictures give boxes to the other types alone."""
    return load_pipeline(checkpoint, device="cpu", box_threshold=0)
