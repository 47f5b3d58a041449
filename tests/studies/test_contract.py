"""What every listed study does, and the one in examples/word_order, on the example in its tests' folder."""

import contextlib
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import headwise
from headwise import cli
from headwise.cli.flags import command_line
from headwise.report import page
from headwise.runs.result import redraw
from headwise.studies import STUDIES, study_named
from tests import latex
from tests.examples import example
from tests.installing import EXAMPLE, install_wheel, on_the_path
from tests.pages import check_page, check_views
from tests.same import assert_same_result
from tools.reference.declarations import undeclared


@pytest.fixture(scope="module", params=[*STUDIES, "word_order"])
def saved(request, tmp_path_factory):
    """The study, its example's arguments, and their result, in a working folder that holds all the files."""
    folder = tmp_path_factory.mktemp(request.param)
    is_ours = request.param in STUDIES
    installed = contextlib.nullcontext() if is_ours else on_the_path(install_wheel(EXAMPLE, folder / "site"))
    with installed, contextlib.chdir(folder):
        study, arguments = study_named(request.param), example(request.param, ["a", "b"])
        yield study, arguments, study.function("a", **arguments, out="out")


def test_it_is_exported_and_every_option_is_explained(saved):
    study, _, result = saved
    assert study.is_plugin or getattr(headwise, study.name) is study.function
    assert result.study == study.name and all(option.help.endswith(".") for option in study.options.values())


def test_its_tables_and_columns_are_declared(saved):
    study, _, result = saved
    assert undeclared("plugins" if study.is_plugin else study.name, result.tables) == []


@pytest.mark.quick_for("judge", "finetune_similarity")
def test_it_loads_whole_and_redraws_the_same(saved):
    *_, result = saved
    loaded = headwise.load_result("out")
    assert_same_result(result, loaded)
    assert (loaded.run, loaded.files) == (result.run, result.files)
    Path("out/report.html").unlink()
    redraw("out")
    assert Path("out/report.html").read_text(encoding="utf-8") == result.html


@pytest.mark.quick_for("heads", "inspect", "judge", "patch", "word_order")
def test_its_page(saved, open_page):
    check_page(saved[-1], open_page)


@pytest.mark.quick_for("heads", "judge")
def test_its_page_keeps_its_view_and_fits_a_phone(saved, tab, tmp_path):
    check_views(saved[-1].html, tab, tmp_path)


@pytest.mark.full
def test_its_output_for_a_paper_is_legible_and_compiles(saved, tmp_path):
    paper = saved[-1].save_paper(tmp_path / "paper")
    figures = list(paper.glob("*.pdf"))
    assert len(figures) == len(list(paper.glob("*.png"))) >= len(saved[-1].figures)
    for figure in figures:
        width, smallest = latex.width_and_smallest_text(figure)
        assert width in (218, 453) and smallest >= 7, figure.name
    assert "We used headwise" in latex.check_paper(paper)
    captions = latex.captions(paper)
    assert all("Model: a" in caption for caption in captions)
    # A figure that has no caption on the page or in paper.toml would have only its name and the model.
    assert all(len(re.split(r"(?<=[.?]) ", caption)) > 2 for caption in captions[: len(figures)])


def test_its_metrics_are_declared_and_saved(saved):
    study, _, result = saved
    assert json.loads(Path("out/run.json").read_text())["metrics"] == result.metrics
    assert bool(result.metrics) == bool(study.metrics)
    assert all(study.metric(name.rpartition("/")[2]).label for name in result.metrics)


@pytest.mark.quick_for("inspect", "judge", "patch", "stimuli")
def test_its_command_gives_the_same_tables_from_an_empty_cache(saved, monkeypatch, undrawn):
    study, arguments, result = saved
    monkeypatch.setattr(sys, "argv", ["headwise", *command_line(study, {"model": "a", **arguments, "out": "again"})])
    with pytest.raises(SystemExit, match=r"^0$"):
        cli.main()
    again = headwise.load_result("again")
    assert_same_result(result, again)
    assert again.run["settings"] == result.run["settings"]


@pytest.mark.quick_for("judge", "inspect")
def test_it_is_swept_and_compared_with_paired_intervals(saved, monkeypatch, open_page):
    study, arguments, result = saved
    plan = {"study": study.name, "models": ["a", "b"], "corpora": [arguments]}
    if not study.metrics:
        with pytest.raises(headwise.HeadwiseError, match="study must be one of"):
            headwise.sweep(plan, out="sweep")
        return
    with monkeypatch.context() as patch:
        patch.setattr(page, "draw", lambda *_: page.Drawings("", {}))
        cells = headwise.sweep(plan, out="sweep").cells
    assert list(cells["status"]) == ["done"] * 2, list(cells["message"])
    first, second = (Path("sweep", folder) for folder in cells["folder"])
    assert_same_result(result, headwise.load_result(first))
    if study.saves_model:
        assert headwise.load_model(second).abilities.layers == 3

    comparison = headwise.compare([first, second, shutil.copytree(first, "copy")])
    assert undeclared("compare", comparison.tables) == []
    a, b, copy = comparison.tables["runs"]["run"]
    headlines = comparison.tables["headlines"].set_index(["run", "part", "metric"])["value"]
    differences = comparison.tables["differences"]
    pairs = set(zip(differences["first_run"], differences["second_run"], strict=True))
    assert pairs == {(a, b), (a, copy), (b, copy)}
    for row in differences.itertuples():
        expected = headlines[row.second_run, row.part, row.metric] - headlines[row.first_run, row.part, row.metric]
        assert row.difference == pytest.approx(expected, abs=1e-6)
    assert list(headlines[a].dropna()) == pytest.approx(list(result.metrics.values()))
    # Only resampling the same sentences for both gives a model no interval against itself.
    assert not differences.query("first_run == @a and second_run == @copy")[["low", "high"]].to_numpy().any()
    assert (differences["low"] < differences["high"]).any()
    assert {"headlines", "differences"} <= set(comparison.figures)
    check_page(comparison, open_page)
