"""The suites run, and count what they say they count. No test looks at a speed."""

import json

import pytest
import torch

from mner.benchmarks import gpu, lists, precision
from mner.benchmarks.designs import encoding_speed, parameter_counts
from mner.benchmarks.post_speed import summary
from mner.benchmarks.stages import STAGES
from mner.benchmarks.table import table_of
from mner.benchmarks.timing import interleave, with_ratios
from support import tiny
from support.corpora import picture


def test_jobs_take_turns():
    order = []
    interleave({name: lambda name=name: order.append(name) for name in "ab"}, 3)
    assert "".join(order) == "ababab"


def test_ratios_are_against_the_baseline():
    assert with_ratios({"a": {"posts_per_second": 2}, "b": {"posts_per_second": 5}}, "a")["b"]["speedup"] == 2.5


def test_shared_heads_do_not_grow_with_the_types():
    per_type, shared = parameter_counts().values()
    assert shared[4] == shared[16] == shared[64]
    assert per_type[16] - per_type[4] == 12 * (2 * 769 + 2 * 769 * 2048 + 2049)


def test_the_encoding_suite_covers_its_designs(checkpoint):
    result = encoding_speed(["Bo visits Oslo", "we saw Dov"], checkpoint, 1)
    assert list(result["inference_seconds"]) == ["shared", "joint", "shared, 16 types"]


@pytest.fixture(scope="module")
def random_model():
    torch.manual_seed(0)
    parts = {"encoder": tiny.encoder_config(), "detector": tiny.detector_config(), "matcher": tiny.matcher_config()}
    for config in (parts["encoder"], parts["detector"].text_config, parts["matcher"].text_config):
        config.vocab_size = 200
    return gpu.random_model("cuda" if torch.cuda.is_available() else "cpu", **parts)


def test_the_precision_check_passes_and_can_fail(random_model, monkeypatch):
    assert precision.check_precision(random_model, 2, 1)["passed"]
    monkeypatch.setitem(precision.LIMITS, "logit_error", 1e-6)
    assert not precision.check_precision(random_model, 2, 1)["passed"]


def test_a_post_on_random_weights_goes_through_every_stage(random_model, tmp_path):
    ner, post = gpu.random_pipeline(random_model, torch.bfloat16), next(posts := gpu.drawn_posts(tmp_path))
    assert [one["word"] for one in ner(post["text"])] == post["text"].split(" spoke")[0].split(" of ")
    [row] = gpu.post_throughput({"half": ner}, [[next(posts)] for _ in range(3)])["systems"].values()
    assert row["inputs_a_post"]["grounder"] == 1 and row["arithmetic"] == "torch-bfloat16"
    assert min(row["percent_by_stage"][stage] for stage in STAGES if stage != "phrases") > 0


def test_the_catalogue_suite_encodes_only_the_first_names(monkeypatch):
    ner, passes = tiny.pipeline(grounder_kind="owlvit", linker=True), []
    ner.model.linker.matcher.text_model.register_forward_hook(lambda *given: passes.extend(given[2].pooler_output))
    monkeypatch.setattr(lists, "load_pipeline", lambda *_, **__: ner)
    monkeypatch.setattr(lists, "ENCODED_NAMES", 4)
    result = lists.catalogue_costs([{"text": "Bo", "image": picture()}], ["Bo"], "tiny", "torch", 1, 30)
    assert list(result["with_photos"]["seconds"]) == list(result["text"]["seconds"]) == ["10", "30"]
    assert 4 <= len(passes) < 15


def test_the_peer_is_scored_at_its_own_threshold_and_at_its_best():
    box = {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    rows = [{"entities": [{"start": 0, "end": 2, "type": "ORG", "boxes": [[0, 0, 9, 9]]}]} for _ in range(2)]
    found = [[{"start": 0, "end": 2, "entity_group": "ORG", "box": box, "box_score": score}] for score in (0.5, 0.03)]
    row = summary("peer", rows, [{"entities": found, "seconds": 3.0, "cpu_seconds": 1.0}])
    assert (row["seconds_a_post"], round(row["box_f1"]), row["box_f1_at_best_threshold"]) == (1.5, 67, 100)


def test_the_table_compares_each_row_with_its_own_baseline(tmp_path):
    times = {"earlier": 2.0, "fastest": 0.5, "picture_names": 1.0}
    systems = {name: {"seconds_a_post": seconds, "box_f1": 60.2} for name, seconds in times.items()}
    (tmp_path / "post.json").write_text(json.dumps({"against": "abc", "systems": systems}))
    assert table_of(tmp_path).splitlines()[3:] == [
        "| `post` | A post with its photo, `onnx-int8` | 0.50 s, box F1 60 | 0.25 of commit abc |",
        "| `post` | A post with its photo, `picture_names=True` | 1.00 s, box F1 60 |  |",
    ]
