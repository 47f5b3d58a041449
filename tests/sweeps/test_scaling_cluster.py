"""A cluster that starts nodes on demand, imitated. No Ray is started."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from headwise.sweeps import on_ray


class ScalingCluster:
    """Its head has no CPU. A node with two joins when a task waits for one."""

    def __init__(self):
        self.resources, self.asked = [{"memory": 8e9}], []

    def nodes(self):
        return [{"Alive": True, "Resources": resources} for resources in self.resources]

    def remote(self, **needs):
        return lambda _: SimpleNamespace(remote=lambda: needs)

    def get(self, needs):
        self.asked.append(needs)
        self.resources.append({"CPU": 2, "GPU": needs["num_gpus"], "memory": 16e9})


@pytest.mark.parametrize(
    ("device", "wanted", "gpus", "workers"),
    [(None, None, 0, 2), ("cuda", None, 1, 1), (None, 4, 0, 4), (None, 9, 0, 6)],
)
def test_a_head_without_a_cpu_asks_for_a_node_and_waits(device, wanted, gpus, workers, monkeypatch, capsys):
    cluster, started = ScalingCluster(), []
    monkeypatch.setattr(on_ray, "ray", cluster)
    monkeypatch.setattr(on_ray, "connected", lambda _: nullcontext(False))
    monkeypatch.setattr(on_ray, "_packer", lambda: None)
    monkeypatch.setattr(on_ray, "_work", lambda _, n, *rest: started.append(n))
    on_ray.run_on_ray(SimpleNamespace(any_large=False, cells=range(6)), None, wanted, device)
    assert cluster.asked == [{"num_cpus": 1, "num_gpus": gpus}] and started == [workers]
    assert "Waiting for a worker node" in capsys.readouterr().err
