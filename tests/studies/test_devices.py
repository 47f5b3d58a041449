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
QUICK = ["heads"]
OTHERS = [name for name in STUDIES if name not in QUICK]

pytestmark = pytest.mark.skipif(
    not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"),
    reason="this version of torch cannot imitate a device",
)


def notes_on(names, folder):
    command = [sys.executable, "-m", "tests.imitated_gpu", str(folder), *names]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert not ended.returncode, ended.stderr
    return json.loads((folder / "notes.json").read_text())


def outside(counts, files):
    return {line: count for line, count in counts.items() if not line.startswith(files)}


@pytest.mark.parametrize("names", [QUICK, pytest.param(OTHERS, marks=pytest.mark.full)], ids=["heads", "the others"])
def test_every_study_keeps_a_gpus_rules_and_seldom_waits_for_it(names, tmp_path):
    """Several at once, since each new process spends seconds on its imports."""
    notes = notes_on(names, tmp_path)
    faults = " ".join(notes["careless"]["faults"])
    assert all(fault in faults for fault in ("not deterministic", "two devices", "float64"))
    assert sum(notes["careless"]["waits"].values()) == 1
    for name in names:
        assert notes[name]["operations"] > 500 and not notes[name]["faults"], name
        if name != "inspect":  # its one text's maps go to the host layer by layer
            assert not outside(notes[name]["waits_in_layers"], ONCE_FOR_A_MODEL), name
        waits = outside(notes[name]["waits"], (*ONCE_FOR_A_MODEL, *SAVING, "transformers"))
        assert sum(waits.values()) <= MOST_WAITS.get(name, 100), (name, waits)
