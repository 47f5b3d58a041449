"""Every listed study on an imitated GPU."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from torch.utils import backend_registration

from headwise.studies import STUDIES

ONCE_FOR_A_MODEL = ("models/hooks/self_check.py", "models/hooks/hook_points.py", "models/model.py")
SAVING = ("models/runtime/resuming.py",)
MOST_WAITS = {"probe": 250}
"""It scores each of its probes on each length of sentence. The others have a few batches, or 40 pairs to store."""


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
        pytest.skip("this version of torch cannot imitate a device")
    folder = tmp_path_factory.mktemp("imitated")
    command = [sys.executable, "-m", "tests.imitated_gpu", str(folder)]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert not ended.returncode, ended.stderr
    return json.loads((folder / "notes.json").read_text())


def outside(counts, files):
    return {line: count for line, count in counts.items() if not line.startswith(files)}


@pytest.mark.full
def test_every_study_keeps_a_gpus_rules_and_seldom_waits_for_it(notes):
    """One test, so that one process pays for the runs."""
    faults = " ".join(notes["careless"]["faults"])
    assert all(fault in faults for fault in ("not deterministic", "two devices", "float64"))
    assert sum(notes["careless"]["waits"].values()) == 1
    for name in STUDIES:
        assert notes[name]["operations"] > 500 and not notes[name]["faults"], name
        if name != "inspect":  # its one text's maps go to the host layer by layer
            assert not outside(notes[name]["waits_in_layers"], ONCE_FOR_A_MODEL), name
        waits = outside(notes[name]["waits"], (*ONCE_FOR_A_MODEL, *SAVING, "transformers"))
        assert sum(waits.values()) <= MOST_WAITS.get(name, 100), (name, waits)
