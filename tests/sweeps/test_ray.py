"""On a real Ray, which these tests start on loopback."""

import ipaddress
import os
import socket
from dataclasses import replace

import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

import headwise
from headwise.sweeps import jobs, on_ray
from headwise.sweeps.ray_session import on_loopback
from tests.same import assert_same_result
from tests.trees import write


def descendants(earlier):
    """Without those that earlier tests started, such as the browsers."""
    found = []
    for process in set(psutil.Process().children(recursive=True)) - earlier:
        try:
            found.append((process, " ".join(process.cmdline()), process.net_connections("tcp")))
        except psutil.Error:
            continue
    return found


@pytest.mark.full
@pytest.mark.usefixtures("undrawn")
def test_ray_gives_the_tables_of_one_process_though_a_worker_is_killed(plan, tmp_path, english, monkeypatch):
    many = [replace(tree, words=(f"w{n}", *tree.words[1:])) for n in range(12) for tree in english.sentences]
    write(tmp_path / "en.conllu", replace(english, sentences=tuple(many)))
    plan.write_text(plan.read_text().replace(', "two"', "").replace("25", "40"))
    # Ray takes no notice of an affinity, and a container may have one CPU.
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2}')
    earlier = set(psutil.Process().children(recursive=True))
    steps, seen, killed, follow, wait = [], [], [], jobs.Jobs.follow, ray.wait

    def record(self, job, outcome):
        steps.append(job.step)
        follow(self, job, outcome)

    def kill_a_busy_worker(waiting):
        while "split" in steps and not killed and not wait(waiting, timeout=0.01)[0]:
            for process, title, _ in descendants(earlier):
                if title.startswith("ray::Worker.do") and not killed:
                    process.kill()
                    killed.append(process.pid)
        seen.extend(descendants(earlier))
        return wait(waiting)

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "SHARDED_FROM", 5000)
        patch.setattr(jobs.Jobs, "follow", record)
        patch.setattr(ray, "wait", kill_a_busy_worker)
        done = headwise.sweep(plan, out=tmp_path / "ray", engine="ray", workers=2)

    assert list(done.cells["status"]) == ["done"] * 2, list(done.cells["message"])
    assert killed and steps.count("count") > 1
    single = headwise.sweep(plan, out=tmp_path / "single")
    for name in single.cells["folder"]:
        assert_same_result(*(headwise.load_result(tmp_path / engine / name) for engine in ("single", "ray")))
    assert single.comparison.tables["gains"].equals(done.comparison.tables["gains"])

    sockets = [each for _, _, own in seen for each in own]
    assert any(each.status == "LISTEN" for each in sockets)
    for address in {ipaddress.ip_address(end.ip) for each in sockets for end in (each.laddr, each.raddr) if end}:
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback
    assert not any("dashboard.py" in title for _, title, _ in seen)
    assert not ray.is_initialized()


@pytest.mark.full
def test_a_clusters_workers_need_no_shared_disk(plan, tmp_path, monkeypatch):
    """The only CPU is on a second node, and the files are gone before its worker looks."""
    plan.write_text(plan.read_text().replace(', "two"', "").replace('"en.conllu", ', ""))
    alone, packer = headwise.heads(tmp_path / "one", tmp_path / "es.conllu", min_arcs=25), on_ray._packer

    def hide_after_packing(job):
        packed = packer()(job)
        for name in "one", "es.conllu":
            (tmp_path / name).rename(tmp_path / f"hidden-{name}")
        return packed

    monkeypatch.setattr(on_ray, "_packer", lambda: hide_after_packing)
    with on_loopback():
        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
        try:
            cluster.add_node(num_cpus=1)
            done = headwise.sweep(plan, out=tmp_path / "out", engine="ray", address=cluster.address)
        finally:
            cluster.shutdown()
    assert list(done.cells["message"]) == [""]
    result = headwise.load_result(tmp_path / "out" / "one__es")
    assert_same_result(alone, result)
    assert result.run["model"]["name"] == os.fspath(tmp_path / "one")


def test_an_address_without_a_cluster_is_refused_at_once(plan, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(headwise.HeadwiseError, match="No Ray cluster"):
            headwise.sweep(plan, out=tmp_path / "out", engine="ray", address=f"127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize(
    ("nodes", "most", "wanted", "gpu", "expected"),
    [
        ([{"CPU": 2, "memory": 16e9}], None, None, True, (2, 1, 0)),
        ([{"CPU": 16, "memory": 12e9}], None, None, True, (4, 4, 0)),
        ([{"CPU": 16, "memory": 99e9}], 2, None, True, (2, 8, 0)),
        ([{"CPU": 16, "memory": 3e9}], None, 8, True, (8, 2, 0)),
        ([{"CPU": 32, "memory": 12e9}, {"CPU": 8, "memory": 64e9}], None, None, True, (12, 1, 0)),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 8, "GPU": 2}], None, None, True, (6, 4, 1)),
        ([{"CPU": 4, "GPU": 1, "memory": 99e9}], None, None, False, (4, 1, 0)),
    ],
)
def test_workers_follow_gpus_or_else_cpus_and_memory(nodes, most, wanted, gpu, expected):
    assert on_ray.layout(nodes, most, wanted, gpu) == expected
