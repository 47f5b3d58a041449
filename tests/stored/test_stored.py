"""Results that were saved by a release must open, whole, and redraw.

`v1` has the first result of each study and of a training run in format 1,
and `v1-release-0.2` what that release saved.
"""

import csv
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise.results import folder as folders
from headwise.runs.result import redraw
from headwise.studies import STUDIES

HERE = Path(__file__).parent
OF_0_2 = HERE / "v1-release-0.2"
SAVED = sorted(path.parent for path in HERE.glob("v*/*/run.json"))
each_result = pytest.mark.parametrize("saved", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")


def test_every_study_has_a_result_in_the_current_format():
    current = {path.name for path in SAVED if path.parent.name == f"v{folders.FORMAT}"}
    assert current == {*STUDIES, "compare", "training"}


@each_result
def test_it_opens_whole_without_pickle(saved, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name in "load", "loads", "Unpickler":
            patch.setattr(pickle, name, None)
        result = headwise.load_result(saved)
    for path in saved.glob("tables/*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        table = as_saved(result, path.stem, path)
        assert len(table) == len(rows)
        for name, cells in zip(header, zip(*rows, strict=True), strict=False):
            if table[name].dtype.kind in "if":
                np.testing.assert_array_equal(table[name], [float(cell or "nan") for cell in cells])
            else:
                assert [str(x).lstrip("'") for x in table[name]] == [cell.lstrip("'") for cell in cells]
    for path in saved.glob("arrays/*.npz"):
        np.testing.assert_array_equal(result.arrays[path.stem], np.load(path)["arr_0"])
    assert bool(result.metrics) == (result.study not in ("compare", "inspect", "training"))
    if result.model_files:
        assert headwise.load_model(saved).abilities.layers == 2

    folders.save(result, tmp_path / "again", {})
    again = headwise.load_result(tmp_path / "again")
    assert result.findings and (again.run, again.findings) == (result.run, result.findings)
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)


def as_saved(result, name, path):
    """The table, with the only two changes that loading makes to saved cells undone."""
    table, saved = result.tables[name], pd.read_csv(path)
    if name == "sufficiency" and "withdrawn" in result.tables:
        assert "attending" not in set(table["choice"])
        both = pd.concat([table, result.tables["withdrawn"]])
        return saved[["choice", "count"]].merge(both, how="left")
    if name == "best_heads":
        never_found = saved["accuracy"] == 0
        assert not table.loc[never_found, ["layer", "head"]].any(axis=None)
        return table.assign(**{column: table[column].mask(never_found, saved[column]) for column in ("layer", "head")})
    return table


@pytest.mark.parametrize(
    "saved",
    [pytest.param(path, marks=[pytest.mark.full] if path.parent == OF_0_2 else []) for path in SAVED],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_it_is_drawn_and_compared(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "copy")
    result = redraw(copy)
    assert any(copy.glob("figures/*.svg")) and 'class="answer"' in (copy / "report.html").read_text(encoding="utf-8")
    if result.metrics:
        assert len(headwise.compare([saved, copy]).tables["runs"]) == 2


@pytest.mark.parametrize(
    ("saved", "limit", "unsupported"),
    [
        ("v1/heads", "intervals leave out the choice of the head", "nan"),
        ("v1/compare", "gives no verdicts", "for a verdict"),
        ("v1/layers", "without the lookup baseline", "nan"),
        ("v1-release-0.2/layers", "without the lookup baseline", "nan"),
        ("v1-release-0.2/trees", "copy of a sentence", "nan"),
        ("v1-release-0.2/patch", "ranked those heads wrongly", "attend"),
    ],
)
def test_the_findings_open_with_what_an_old_result_cannot_show(saved, limit, unsupported):
    first, *others = headwise.load_result(HERE / saved).findings
    assert limit in first and others and not re.search(rf"\b{unsupported}\b", " ".join(others))


def test_a_subset_of_an_old_result_has_new_intervals_and_no_such_limit():
    assert "0.1" not in headwise.subset(HERE / "v1/heads", by="distance").findings[0]


def test_the_overall_score_of_heads_is_the_mean_over_its_arcs():
    saved = pd.read_csv(HERE / "v1/heads/tables/best_heads.csv")
    saved = saved.query("signal == 'norm' and direction == 'to_governor' and relation != 'punct'")
    expected = (saved["held_out_accuracy"] * saved["count"]).sum() / saved["count"].sum()
    assert headwise.load_result(HERE / "v1/heads").metrics["accuracy"] == pytest.approx(expected)


def test_judge_gets_the_baseline_of_the_shorter_sentence():
    tables = headwise.load_result(OF_0_2 / "judge").tables
    longer = tables["judgements"]["good_pieces"] - tables["judgements"]["bad_pieces"]
    expected = 100 * ((longer < 0).mean() + (longer == 0).mean() / 2)
    assert expected != 50 and tables["judge_scores"]["shorter"].iloc[0] == pytest.approx(expected)


def test_a_result_that_was_converted_and_saved_still_gets_a_table_that_it_lacks(tmp_path):
    result = headwise.load_result(OF_0_2 / "judge")
    margins = result.tables.pop("margin_scores")
    folders.save(result, tmp_path / "again", {})
    assert not (tmp_path / "again/tables/margin_scores.csv").exists()
    again = headwise.load_result(tmp_path / "again")
    pd.testing.assert_frame_equal(again.tables["margin_scores"], margins)
    assert again.notes == result.notes


def test_a_sweep_of_0_2_is_compared_again_and_its_comparison_opens():
    saved = headwise.load_result(OF_0_2 / "sweep/comparison")
    again = headwise.compare(OF_0_2 / "sweep")
    assert saved.findings and list(again.tables["headlines"]["value"]) == list(saved.tables["headlines"]["value"])


def test_an_atlas_of_0_2_keeps_its_scores_and_says_that_they_lack_controls():
    atlas, saved = headwise.load_atlas(OF_0_2 / "atlas"), pd.read_csv(OF_0_2 / "atlas/tables/atlas.csv")
    numbers = ["value", "low", "high", "baseline"]
    loaded = atlas.tables["atlas"].set_index("measure").loc[saved["measure"]]
    np.testing.assert_allclose(loaded[numbers], saved[numbers])
    assert atlas.findings and "without the control that a Yes needs" in " ".join(atlas.notes)


@each_result
def test_the_manual_names_each_of_its_tables(saved):
    manual = set(
        re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/reference/tables.md").read_text(encoding="utf-8"))
    )
    assert {path.stem for path in saved.glob("tables/*.csv")} <= manual


def test_a_newer_format_is_named_and_a_pickled_array_is_refused(tmp_path):
    copy = shutil.copytree(HERE / "v1/heads", tmp_path / "copy")
    run = json.loads((copy / "run.json").read_text())
    (copy / "run.json").write_text(json.dumps(run | {"format_version": folders.FORMAT + 1}))
    with pytest.raises(headwise.HeadwiseError, match=f"newer headwise.*format {folders.FORMAT + 1}.*Upgrade"):
        headwise.load_result(copy)
    np.savez(copy / "arrays/predictions.npz", np.array([{}]))
    del run["contents"]["sha256"]["arrays/predictions.npz"]
    (copy / "run.json").write_text(json.dumps(run))
    with pytest.raises(headwise.HeadwiseError, match="allow_pickle=False"):
        headwise.load_result(copy)
