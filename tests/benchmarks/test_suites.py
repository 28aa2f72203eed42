"""The suites run, and count what they say they count. No test looks at a speed."""

import torch

from mner import MnerConfig
from mner.benchmarks import precision
from mner.benchmarks.designs import encoding_speed, parameter_counts
from mner.benchmarks.timing import interleave, with_ratios
from mner.modeling.grounders.grounder_configs import OwlViTGrounderConfig
from support import tiny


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


def test_the_precision_check_passes_and_can_fail(monkeypatch):
    grounder = OwlViTGrounderConfig(detector_config=tiny.detector_config(), image_size=64)
    config = MnerConfig(encoder_config=tiny.encoder_config(), grounder_config=grounder, reader_size=24)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    assert precision.check_precision(device, 4, 1, config)["passed"]
    monkeypatch.setitem(precision.LIMITS, "logit_error", 1e-6)
    assert not precision.check_precision(device, 4, 1, config)["passed"]
