import numpy as np
import pytest

import headwise
from headwise.report import page as frame
from tests import tiny


@pytest.fixture(scope="module")
def result(english):
    return headwise.heads(tiny.model("bert"), english, min_arcs=30)


def test_a_fault_in_a_chart_does_not_lose_the_tables(english, tmp_path, monkeypatch):
    monkeypatch.setattr(frame, "draw", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        headwise.heads(tiny.model("bert"), english, limit=np.int64(5), seed=np.int64(3), out=tmp_path / "out")
    assert headwise.load_result(tmp_path / "out").run["seed"] == 3


@pytest.mark.full
def test_two_results_in_one_notebook_keep_apart(result, open_page):
    page = open_page('<meta charset="utf-8"><link rel="icon" href="data:,">' + result._repr_html_() * 2)
    one, other = page.frames[1:]
    untouched = other.inner_text("#head-title")
    one.click("nav >> text=Sentences")
    one.select_option("#relation", label="obj")
    assert " on obj" in one.inner_text("#head-title")
    assert other.inner_text("#head-title") == untouched


def test_outside_a_notebook_show_opens_the_page(result, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", opened.append)
    result.show()
    (page,) = tmp_path.glob("*.html")
    assert (opened, page.read_text(encoding="utf-8")) == ([page.as_uri()], result.html)


def test_the_metrics_are_the_tables_own_numbers(result):
    best = result.tables["best_heads"].query("signal == 'norm' and direction == 'to_governor' and relation != 'punct'")
    assert result.metrics["det/gain"] == best.set_index("relation")["gain"]["det"]
    assert result.metrics["gain"] == pytest.approx((best["gain"] * best["count"]).sum() / best["count"].sum())
