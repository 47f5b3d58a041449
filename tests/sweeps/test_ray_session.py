"""No Ray is started here."""

import pytest
import ray
from ray._private import node, ray_constants, worker
from ray._private.runtime_env import uv_runtime_env_hook

from headwise import HeadwiseError
from headwise.sweeps.ray_session import connected


@pytest.mark.parametrize("address", [None, "auto"])
def test_under_uv_run_the_working_folder_is_not_uploaded(address, monkeypatch):
    monkeypatch.setattr(uv_runtime_env_hook, "_get_uv_run_cmdline", lambda: ["uv", "run", "headwise"])
    monkeypatch.setattr(uv_runtime_env_hook, "hook", lambda _: {"working_dir": "."})
    environments = []
    monkeypatch.setattr(ray, "init", lambda *_, **__: environments.append(worker._maybe_modify_runtime_env({}, False)))
    with connected(address):
        pass
    ray.init()
    assert environments == [{}, {"working_dir": "."}]


@pytest.mark.parametrize(("holder", "name"), [(ray_constants, "ENABLE_RAY_CLUSTER"), (node.Node, "start_api_server")])
def test_a_ray_that_cannot_be_kept_on_loopback_is_not_started(holder, name, monkeypatch):
    monkeypatch.delattr(holder, name)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("it was started"))
    with pytest.raises(HeadwiseError, match=r"cannot keep Ray .* off the network"), connected(None):
        pass
