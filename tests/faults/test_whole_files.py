"""What is written for the user is whole or not there, whatever stops the writing."""

import signal
import subprocess
import sys

import pytest

import headwise
from headwise import HeadwiseError
from headwise.corpora.io.new_sheet import write_new_sheet
from headwise.corpora.questions import sheets

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it forks, and limits the size of files")

TERMINATED_WHILE_EXTRACTING = """
import os, signal
import numpy as np
from headwise.extraction.record import Extracted
from headwise.extraction.writing import write_extracted

def records():
    yield Extracted("1", ("Rain",), {"surprisal": None}, pieces=np.ones(1, int))
    print(len(os.listdir()), flush=True)
    os.kill(os.getpid(), signal.SIGTERM)
    yield Extracted("2", ("Snow",), {"surprisal": None}, pieces=np.ones(1, int))

write_extracted(records(), "out")
print("went on")
"""

TABLES_STOPPED_AT_EVERY_STEP = """
import itertools, json, os, shutil, signal, sys
from pathlib import Path
from headwise.results import folder

out, names = Path("out"), ["index.html", "tables/a.csv", "tables/b.csv"]

def draw(text):
    folder.replace_drawings(out, dict.fromkeys(names, text), json.loads((out / "atlas.json").read_text()), "atlas.json")

def files():
    return sorted(path.relative_to(out).as_posix() for path in out.rglob("*"))

for how in "kill", "Ctrl-C", "SIGTERM", "full disk":
    for step in itertools.count():
        shutil.rmtree(out, ignore_errors=True)
        folder.write_manifest(out / "atlas.json", {"contents": {}})
        draw("old")
        before = files()
        if not os.fork():
            steps = itertools.count()
            def stop(event, details):
                writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
                if (writes or (event == "os.rename" and how != "full disk")) and next(steps) == step:
                    if how in ("kill", "SIGTERM"):
                        signal.raise_signal(signal.SIGKILL if how == "kill" else signal.SIGTERM)
                    raise KeyboardInterrupt if how == "Ctrl-C" else OSError(28, "No space left on device")
            sys.addaudithook(stop)
            try:
                draw("new")
            finally:
                os._exit(next(steps) > step)
        stopped = os.wait()[1]
        versions = {(out / name).read_text() for name in names}
        assert versions <= {"old", "new"}
        if how != "kill":
            assert len(versions) == 1 and files() == before, (how, step, versions, files())
        draw("newer")
        assert files() == before and {(out / name).read_text() for name in names} == {"newer"}, (how, step, files())
        if not stopped:
            print(step)
            break
"""


def run_python(program, folder):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=folder)


@pytest.mark.parametrize("kind", ["pairs", "cases"])
def test_a_sheet_that_does_not_fit_on_the_disk_leaves_nothing(kind, tmp_path, monkeypatch):
    import resource

    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # the limit would cut an imported module's .pyc short
    pairs = headwise.load_minimal_pairs([{"good": f"Ship {n} sails.", "bad": f"Ship {n} sail."} for n in range(300)])
    cases = [dict.fromkeys(sheets.COLUMNS, "a cell")] * 300

    def write():
        path = tmp_path / "sheet.csv"
        return headwise.write_minimal_pairs(pairs, path) if kind == "pairs" else sheets.write_sheet(cases, path)

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(HeadwiseError, match="cannot be written"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, usual[1]))
            write()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(tmp_path.iterdir())
    write()
    assert [len(path.read_bytes().splitlines()) for path in tmp_path.iterdir()] == [301]


def test_exported_pairs_keep_their_items(tmp_path):
    rows = [{"good": f"Ship {n} sails.", "bad": f"Ship {n} sail.", "item": f"={n // 2}"} for n in range(4)]
    file = headwise.write_minimal_pairs(headwise.load_minimal_pairs(rows), tmp_path / "pairs.csv")
    assert [pair.item for pair in headwise.load_minimal_pairs(file).sentences] == ["=0", "=0", "=1", "=1"]


def test_a_sheet_never_replaces_a_file_that_appeared_meanwhile(tmp_path):
    def rows():
        (tmp_path / "sheet.csv").write_text("corrections")
        yield ["good", "bad"]

    with pytest.raises(HeadwiseError, match="exists"):
        write_new_sheet(tmp_path / "sheet.csv", rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["corrections"]


def test_sigterm_during_extract_ends_the_process_and_leaves_nothing(tmp_path):
    ended = run_python(TERMINATED_WHILE_EXTRACTING, tmp_path)
    assert (ended.returncode, ended.stdout) == (-signal.SIGTERM, "1\n"), ended.stderr
    assert not list(tmp_path.iterdir())


def test_tables_and_pages_are_replaced_together_and_never_taken_for_the_users(tmp_path):
    ended = run_python(TABLES_STOPPED_AT_EVERY_STEP, tmp_path)
    assert not ended.returncode, ended.stderr
    assert list(map(int, ended.stdout.split())) == [8, 8, 8, 4]
