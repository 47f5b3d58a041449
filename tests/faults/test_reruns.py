import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import headwise
from headwise import HeadwiseError
from headwise.models.loading.model_source import source_of
from headwise.models.states import store
from headwise.models.states.hidden_states import HiddenStates
from headwise.studies.heads import shards
from tests import tiny

STOPPED_AT_EVERY_STEP = """
import itertools, os, shutil, sys
from dataclasses import replace
from pathlib import Path
import numpy as np
from headwise.models.runtime.cache import remembered
from headwise.results import folder

old, out = folder.load(Path(sys.argv[1])), Path("out")
old = replace(old, tables={"skipped": old.tables["skipped"]}, arrays={})
CHANGES = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir"}
new = replace(old, run=old.run | {"seed": 1})

def work():
    remembered("label", ["key"], lambda: ({"x": np.arange(9)}, None))
    folder.save(new, out, {"report.html": "new"})

for how in "kill", "Ctrl-C", "full disk":
    for step in itertools.count():
        shutil.rmtree(os.environ["HEADWISE_CACHE"], ignore_errors=True)
        folder.save(old, out, {"report.html": "old"})
        (out / "mine.txt").write_text("notes")
        if not os.fork():
            steps = itertools.count()
            def stop(event, details):
                writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
                if (writes or event in CHANGES) and next(steps) == step:
                    if how == "kill":
                        os._exit(1)
                    raise KeyboardInterrupt if how == "Ctrl-C" else OSError(28, "No space left on device")
            sys.addaudithook(stop)
            try:
                work()
            finally:
                os._exit(next(steps) > step)
        stopped = os.wait()[1]
        seed = folder.load(out).run["seed"]
        assert ((out / "report.html").read_text(), (out / "mine.txt").read_text()) == (["old", "new"][seed], "notes")
        assert remembered("label", ["key"], lambda: ({"x": np.arange(9)}, None))[0]["x"].sum() == 36
        if not stopped:
            print(step, seed)
            break
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
@pytest.mark.full
def test_stopped_at_any_step_of_writing_there_is_the_old_result_or_the_new(tmp_path):
    saved = Path(__file__).parents[1] / "stored/v1/inspect"
    command = [sys.executable, "-c", STOPPED_AT_EVERY_STEP, saved]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert not ended.returncode, ended.stderr
    endings = [tuple(map(int, line.split())) for line in ended.stdout.splitlines()]
    assert len(endings) == 3 and all(steps > 25 and seed == 1 for steps, seed in endings)


def test_two_runs_on_one_cache_do_the_work_once(english, monkeypatch):
    monkeypatch.setattr(store, "SHARD_BYTES", 1)
    batches, found, make, together = [], [], store.make_batch, threading.Barrier(2)
    monkeypatch.setattr(store, "make_batch", lambda *given: batches.append(tuple(given[2])) or make(*given))
    source = source_of(tiny.model("bert"), None, None)
    source.fingerprint()

    def run():
        together.wait()
        [[own]] = store.open_stores([source], [("texts", english.texts)], HiddenStates())
        found.append([own.get(index, "states").tobytes() for index in range(len(english))])

    threads = [threading.Thread(target=run) for _ in range(2)]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert found[0] == found[1] and len(batches) == len(set(batches)) > 1


@pytest.mark.parametrize("module", [shards, store])
def test_a_model_that_changes_during_the_run_gives_no_result_and_leaves_nothing_stale(
    module, english, tmp_path, monkeypatch
):
    model, other = tiny.save(tmp_path / "model"), tiny.save(tmp_path / "other", seed=1)
    original, make = (model / "model.safetensors").read_bytes(), module.make_batch

    def run():
        if module is shards:
            return headwise.heads(model, english.first(5)).arrays["predictions"].tobytes()
        [[own]] = store.open_stores([source_of(model, None, None)], [("texts", english.texts)], HiddenStates())
        return own.get(0, "states").tobytes()

    def overwrite(*given):
        with (model / "model.safetensors").open("r+b") as file:
            file.write((other / "model.safetensors").read_bytes())
        return make(*given)

    with monkeypatch.context() as patch, pytest.raises(HeadwiseError, match="changed during this run"):
        patch.setattr(module, "make_batch", overwrite)
        run()
    (model / "model.safetensors").write_bytes(original)
    again = run()
    monkeypatch.setenv("HEADWISE_CACHE", str(tmp_path / "another cache"))
    assert again == run()


def test_a_result_that_would_not_fit_the_disk_is_refused_before_the_model_loads(english, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    with pytest.raises(HeadwiseError, match=r"may take 11 MB, and its disk has 1 MB free"):
        headwise.heads(tmp_path / "no model", english, out=tmp_path / "out")
