"""Results that were saved in a released format must open, whole, and redraw."""

import csv
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import headwise
from headwise.results import folder as folders
from headwise.runs.result import redraw
from headwise.studies import STUDIES

SAVED = sorted(path.parent for path in Path(__file__).parent.glob("v*/*/run.json"))
each_result = pytest.mark.parametrize("saved", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")


def test_every_study_has_a_result_in_the_current_format():
    assert {path.name for path in SAVED if path.parent.name == f"v{folders.FORMAT}"} == {*STUDIES, "compare"}


@each_result
def test_it_opens_whole_without_pickle_and_redraws(saved, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name in "load", "loads", "Unpickler":
            patch.setattr(pickle, name, None)
        result = headwise.load_result(saved)
    for path in saved.glob("tables/*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        table = result.tables[path.stem]
        assert len(table) == len(rows)
        for name, cells in zip(header, zip(*rows, strict=True), strict=False):
            if table[name].dtype.kind in "if":
                np.testing.assert_array_equal(table[name], [float(cell or "nan") for cell in cells])
            else:
                assert [str(x).lstrip("'") for x in table[name]] == [cell.lstrip("'") for cell in cells]
    for path in saved.glob("arrays/*.npz"):
        np.testing.assert_array_equal(result.arrays[path.stem], np.load(path)["arr_0"])
    copy = shutil.copytree(saved, tmp_path / "copy")
    assert redraw(copy).findings and any(copy.glob("figures/*.svg"))
    assert "Findings" in (copy / "report.html").read_text(encoding="utf-8")
    if result.metrics:
        assert len(headwise.compare([saved, copy]).tables["runs"]) == 2
    assert bool(result.metrics) == (result.study not in ("compare", "inspect"))
    if result.model_files:
        assert headwise.load_model(saved).abilities.layers == 2


@each_result
def test_the_manual_names_each_of_its_tables(saved):
    manual = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/results.md").read_text(encoding="utf-8")))
    assert {path.stem for path in saved.glob("tables/*.csv")} <= manual


def test_a_newer_format_is_named_and_a_pickled_array_is_refused(tmp_path):
    copy = shutil.copytree(SAVED[0].with_name("heads"), tmp_path / "copy")
    run = json.loads((copy / "run.json").read_text())
    (copy / "run.json").write_text(json.dumps(run | {"format_version": folders.FORMAT + 1}))
    with pytest.raises(headwise.HeadwiseError, match=f"newer headwise.*format {folders.FORMAT + 1}.*Upgrade"):
        headwise.load_result(copy)
    np.savez(copy / "arrays/predictions.npz", np.array([{}]))
    del run["contents"]["sha256"]["arrays/predictions.npz"]
    (copy / "run.json").write_text(json.dumps(run))
    with pytest.raises(headwise.HeadwiseError, match="allow_pickle=False"):
        headwise.load_result(copy)
