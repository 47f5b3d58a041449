from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise.results.record import Record
from headwise.studies.layers.page import findings
from tests import tiny
from tests.pages import check_page
from tests.trees import write


@pytest.fixture(scope="module")
def result(english, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    train, test = (replace(english, sentences=part) for part in (english.sentences[:50], english.sentences[50:]))
    files = {"train": write(folder / "train.conllu", train), "test": write(folder / "test.conllu", test)}
    tasks = [headwise.load_task(name, kind="dependencies", limit=n, **files) for name, n in (("arcs", 30), ("few", 20))]
    return headwise.layers(tiny.model("bert"), tasks, epochs=3, single_layer=True, untrained=True)


def test_the_page_with_several_tasks_and_controls(result, open_page):
    check_page(result, open_page)


def test_an_ambiguous_edge_follows_the_slider(result, open_page):
    page = open_page(result.html)
    page.select_option("#task", label="arcs")
    rows, card = (
        result.tables["ambiguous_edges"].query("task == 'arcs' and edge == 1"),
        page.locator(".edge").first,
    )
    for row in rows.itertuples():
        page.fill("#layer", str(row.layer))
        leader = row.gold if round(row.gold_score, 2) >= round(row.rival_score, 2) else row.rival
        assert card.locator(".verdict b").inner_text()[2:] == leader
    assert card.locator("p").first.inner_text() == row.text
    assert card.locator("mark.span1").inner_text() == row.text[row.span1_start : row.span1_end]
    assert row.text[row.span2_start : row.span2_end] in row.text.split()


def test_tasks_are_ordered_only_as_far_as_their_intervals_allow():
    summary = pd.DataFrame(
        [("late", 6, 5, 7, True), ("early", 1.5, 1, 2, True), ("wide", 4, 1.8, 6, True), ("noise", -3, -9, 0.5, False)],
        columns=["task", "expected_layer", "expected_low", "expected_high", "reliable"],
    ).assign(f1_first=50, f1_last=60, gain=np.arange(4), gain_low=0, center_of_gravity=5)
    found = findings(
        Record(
            {"study": "layers", "model": {"layers": 12}, "settings": {"seeds": 1}},
            {"layer_summary": summary, "skipped": []},
        )
    )
    assert found[1] == "The intervals order 1 of 3 pairs of tasks: early before late. The other intervals overlap."
    assert found[2].startswith("That order rests on one seed")
    assert found[3].startswith("No depth can be given for noise:")
