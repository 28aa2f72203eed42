"""No Ray is started here: a stand-in takes the module's place."""

import os
import sys
from types import SimpleNamespace

import pytest

from mner.jobs.ray_session import ray_session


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
