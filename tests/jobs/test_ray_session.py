"""No Ray is started here: a stand-in takes the module's place."""

import os
import sys
from types import SimpleNamespace

import pytest
import torch

from mner.jobs.ray_session import gpu_share, ray_session, settle_device


@pytest.fixture
def ray(monkeypatch):
    class Node:
        def start_api_server(self):
            stand_in.calls.append("API server")

    def init(address, **options):
        stand_in.calls.append(address)
        address == "local" and Node().start_api_server()

    stand_in = SimpleNamespace(__version__="99", Node=Node, calls=[], init=init)
    stand_in.shutdown = lambda: stand_in.calls.append("shutdown")
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for name in ("ray", "ray.data", "ray._private.node"):
        monkeypatch.setitem(sys.modules, name, stand_in)
    return stand_in


def test_a_local_ray_starts_without_its_api_server_and_is_stopped(ray):
    original = ray.Node.start_api_server
    with pytest.raises(KeyboardInterrupt), ray_session(None, 1, "data"):
        raise KeyboardInterrupt
    assert (ray.calls, ray.Node.start_api_server) == (["local", "shutdown"], original)


def test_a_ray_without_the_private_name_is_not_started(ray):
    del ray.Node.start_api_server
    with pytest.raises(ValueError, match="Ray 99 .* give its address to --ray"), ray_session(None, 1, "data"):
        pass
    with ray_session("head:6379", 1, "data"):
        assert ray.calls == ["head:6379"]


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)


@pytest.mark.parametrize(
    ("options", "gpus", "actors", "expected"),
    [
        ({}, 2, 2, ("cuda", 1)),
        ({}, 2, 5, ("cuda", 0.3333)),
        ({}, 0, 2, ("cpu", 0)),
        ({"device": "cpu"}, 2, 2, ("cpu", 0)),
        ({"backend": "onnx"}, 2, 2, ("cpu", 0)),
        ({"device": "cuda:1"}, 1, 1, ("cuda", 1)),
    ],
)
def test_the_device_is_settled_and_reserved(two_gpus, options, gpus, actors, expected):
    settled = settle_device(options, gpus, on_cluster=False)
    assert (settled["device"], gpu_share(settled, gpus, actors)) == expected


def test_a_gpu_that_torch_cannot_use_is_left_alone_and_a_missing_one_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert [settle_device({}, 1, on_cluster)["device"] for on_cluster in (False, True)] == ["cpu", "cuda"]
    with pytest.raises(ValueError, match="Ray has none"):
        settle_device({"device": "cuda"}, 0, on_cluster=True)


def test_a_numbered_gpu_is_the_only_one_that_ray_sees(ray, two_gpus):
    os.environ["CUDA_VISIBLE_DEVICES"] = "4,7"
    for address, device, message in [(None, "cuda:2", "has cuda:0, cuda:1"), ("head:6379", "cuda:1", "--device cuda ")]:
        with pytest.raises(ValueError, match=message), ray_session(address, 1, "data", device):
            pass
    with ray_session(None, 1, "data", "cuda:1"):
        assert (os.environ["CUDA_VISIBLE_DEVICES"], ray.calls) == ("7", ["local"])
