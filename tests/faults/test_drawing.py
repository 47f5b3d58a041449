"""A run's findings and tables come first, and no label or renderer can cost them."""

import subprocess
import sys
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import pytest

import headwise
from headwise import HeadwiseError, HeadwiseWarning, cli
from headwise.report import page, renderer
from tests import tiny
from tests.trees import write


def test_the_command_prints_its_findings_and_saves_its_tables_before_it_draws_once(
    model_folder, english, tmp_path, monkeypatch, capsys
):
    out, before = tmp_path / "out", []

    def draw(*_):
        before.append((capsys.readouterr().out, headwise.load_result(out).study))
        return page.Drawings("page", {})

    monkeypatch.setattr(page, "draw", draw)
    corpus = write(tmp_path / "en.conllu", english.first(9))
    for words in ["heads", model_folder, corpus, "--out", out], ["report", out]:
        monkeypatch.setattr(sys, "argv", ["headwise", *map(str, words)])
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main()
        printed, study = before.pop()
        assert "•" in printed and study == "heads" and not before
        assert capsys.readouterr().out == f"Report: {out / 'report.html'}\n"


def test_findings_need_no_library_for_drawing_or_models():
    program = "import headwise, sys; [headwise.load_result(x).findings for x in sys.argv[1:]]; print(*sys.modules)"
    saved = [path.parent for path in Path(__file__).parents[1].glob("stored/v1/*/run.json")]
    modules = subprocess.run([sys.executable, "-c", program, *saved], capture_output=True, check=True, text=True).stdout
    assert "headwise.studies.heads.page" in modules.split()
    assert not {"altair", "vl_convert", "torch"} & set(modules.split())


@pytest.mark.full
def test_labels_and_words_that_javascript_or_xml_reserve_are_text(english, open_page):
    names = {"det": "constructor", "nsubj": "__proto__", "obj": "page\x0cbreak", "case": "if"}
    trees = [replace(tree, relations=tuple(names.get(r, r) for r in tree.relations)) for tree in english.sentences]
    result = headwise.heads(tiny.model("bert"), replace(english, sentences=tuple(trees)), min_arcs=35)
    for name in "best_heads_norm_to_governor", "knowledge_maps_norm_to_governor", "offset_histograms":
        for text in "constructor", "__proto__", "page\\x0cbreak", "if":
            assert f">{text}</text>" in result.figures[name]
    shown = open_page(result.html)
    for label in "constructor", "__proto__":
        shown.select_option("#relation", label=label)
        assert f" on {label}" in shown.inner_text("#head-title")

    figures = headwise.inspect(tiny.model("roberta"), "if a\x02b constructor").figures
    for name in "arcs", "heat_map":
        assert all(f">{text}</text>" in figures[name] for text in ("if", "constructor")) and "\\x02" in figures[name]


@pytest.mark.parametrize("fault", [renderer.RendererDied("the chart renderer was killed"), ValueError("a bad chart")])
def test_a_sweeps_cell_is_saved_though_it_cannot_be_drawn(fault, model_folder, english, tmp_path, monkeypatch):
    failed = Future()
    failed.set_exception(fault)
    monkeypatch.setattr(renderer, "submit", lambda _: failed)
    plan = {"study": "heads", "models": [str(model_folder)], "corpora": [str(write(tmp_path / "a", english.first(5)))]}
    with pytest.warns(HeadwiseWarning, match=f"{fault}. `headwise report"):
        (cell,) = headwise.sweep(plan, out=tmp_path / "out").cells.itertuples()
    assert cell.status == "done" and str(fault) in cell.message
    assert headwise.load_result(tmp_path / "out" / cell.folder).run["inputs"]["treebank"]["records"] == 5


def test_a_run_that_reads_a_file_of_its_out_is_refused(tmp_path, undrawn):
    out = tmp_path / "out"
    headwise.load_result(Path(__file__).parents[1] / "stored/v1/probe").save(out)
    file = next(out.glob("trees/*.conllu"))
    for treebank in file, str(out / "trees"), headwise.load_treebank(file):
        with pytest.raises(HeadwiseError, match=r"this run reads, so .*trees.* would be lost"):
            headwise.heads("/no/such/model", treebank, out=out)
