from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise.corpora.spans import Example, Target
from headwise.results.record import Record
from headwise.stats.ordering import unpaired_differences
from headwise.studies.layers import baselines
from headwise.studies.layers.page.findings import findings, stages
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


@pytest.mark.full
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
        leader = row.gold if row.gold_score >= row.rival_score else row.rival
        assert card.locator(".verdict b").inner_text()[2:] == leader
    assert card.locator("p").first.inner_text() == row.text
    assert card.locator("mark.span1").inner_text() == row.text[row.span1_start : row.span1_end]
    assert row.text[row.span2_start : row.span2_end] in row.text.split()


def said(record):
    return [finding.text for finding in findings(record)]


def stored(rows, sentences=200, **tables):
    """rows: task, the expected layer with its interval, and the gain, which is ± 2."""
    summary = pd.DataFrame(rows, columns=["task", "expected_layer", "expected_low", "expected_high", "gain"])
    summary = summary.assign(gain_low=summary["gain"] - 2, gain_high=summary["gain"] + 2, reliable=True)
    summary = summary.assign(f1_first=50, f1_last=60, center_of_gravity=5, center_low=np.nan)
    summary[["f1_lookup", "f1_majority", "over_majority", "over_majority_low", "over_majority_high"]] = np.nan
    scores = pd.DataFrame({"task": summary["task"].repeat(sentences), "seed": 0})
    settings = {"seeds": 1, "controls": ["single_layer"] * bool(tables)}
    run = {"study": "layers", "model": {"layers": 12}, "settings": settings}
    return Record(run, {"layer_summary": summary, "sentence_scores": scores, **tables})


def test_tasks_are_ordered_only_as_far_as_their_intervals_allow():
    rows = [("late", 6, 5, 7, 9), ("early", 1.5, 1, 2, 9), ("wide", 4, 1.8, 6, 9), ("noise", -3, -9, 0.5, 9)]
    sentences = said(stored(rows))
    assert sentences[0] == "Going up the layers, the model encodes early first, then late."
    assert sentences[1].startswith("The intervals do not give wide a single place")
    assert sentences[2].startswith("That order rests on one training")
    assert sentences[3].startswith("No depth can be given for noise, since the probe's score rises and falls")
    assert "centre" not in " ".join(sentences)


def test_the_answer_for_eight_tasks_is_their_order_in_groups():
    depths = {"h": 11, "a": 2, "b": 2.2, "c": 2.4, "d": 5, "e": 8, "f": 8.3, "g": 10.8}
    answer, *_ = said(stored([(task, depth, depth - 0.4, depth + 0.4, 9) for task, depth in depths.items()]))
    assert answer.endswith("encodes a, b and c first; then d; then e and f; then g and h.")


def test_the_groups_claim_no_order_that_the_intervals_lack():
    random = np.random.default_rng(0)
    for _ in range(200):
        depths, reach = np.sort(random.uniform(0, 24, 8)), random.uniform(0, 5, 8)
        order = [(a, b) for a in range(8) for b in range(8) if depths[a] + reach[a] < depths[b] - reach[b]]
        groups = stages(range(8), order)
        assert (len(groups) > 1) == bool(order)
        assert all(set(product(first, later)) <= set(order) for first, later in combinations(groups, 2))


def test_an_order_or_a_gain_that_would_stand_alone_falls_among_many_tasks():
    # The intervals lie apart, but the difference is only 2.2 standard errors.
    close = [("a", 3, 2.95, 3.05, 9), ("b", 4.1, 3.1, 5.1, 9)]
    assert "a first, then b" in said(stored(close))[0]
    assert "cannot be put in a clear order" in said(stored(close + [(name, 3.5, 1, 6, 9) for name in "cde"]))[0]
    weak = [("a", 3, 2, 4, 2.3)]
    assert said(stored(weak))[0] == "The model encodes a at an average depth of 3.0 of its 12 layers."
    assert said(stored(weak + [(name, 3, 2, 4, 0) for name in "bcd"]))[0].startswith("No depth can be given for a,")
    assert said(stored(close, sentences=29))[0].startswith("No depth can be given")


def test_a_probe_that_gains_but_stays_behind_the_lookup_baseline_has_no_depth():
    record = stored([("blind", 3, 2, 4, 9), ("seeing", 6, 5, 7, 9)])
    record.tables["layer_summary"]["f1_lookup"] = 75, 55
    depth, _, none, *_ = said(record)
    assert "encodes seeing" in depth and "blind" not in depth
    assert none.startswith("No depth can be given for blind (F1 60.0 against 75.0)")


def test_the_lookup_baseline_by_hand():
    def example(words, *labels):
        targets = tuple(Target(((0, 1), (at, at + 1)), (label,)) for at, label in enumerate(labels, 1))
        return Example("1", Path(), 1, tuple(words), targets)

    train, test = [example("-aaabc", *"xxyyy")], [example("-abdc", *"xyoy")]
    # By the second span: x, y, y for the unseen word, and y. The gold label o is not scored.
    assert baselines.lookup(train, test, frozenset("o"))[1].tolist() == [3, 4, 3]


def test_the_majority_baseline_by_hand():
    def examples(*sentences):
        targets = [tuple(Target(((0, 1),), tuple(labels)) for labels in own.split()) for own in sentences]
        return [Example("1", Path(), 1, ("word",), own) for own in targets]

    # The most frequent label, o, is not scored, so y is given.
    counts = baselines.majority(examples("o o o y y x"), examples("y x o", "y"), frozenset("o"))
    assert counts.tolist() == [[1, 3, 2], [1, 1, 1]]
    # With several labels to a target, x and y are each on over half of them.
    assert baselines.majority(examples("xy xz yx y"), examples("xz"), frozenset()).tolist() == [[1, 2, 2]]


def test_a_depth_needs_a_clear_lead_over_the_majority_and_the_stronger_baseline_is_named():
    record = stored([(task, 3, 2, 4, 9) for task in ("close", "behind", "words", "fine")])
    summary = record.tables["layer_summary"]
    summary["f1_majority"], summary["f1_lookup"] = [59, 70, 65, 40], [50, 65, 70, 50]
    summary["over_majority"] = summary["f1_last"] - summary["f1_majority"]
    summary["over_majority_low"], summary["over_majority_high"] = (summary["over_majority"] + x for x in (-3, 3))
    depth, _, majority, lookup, *_ = said(record)
    assert depth.endswith("fine at an average depth of 3.0 of its 12 layers.")
    assert majority.startswith("No depth can be given for close (F1 60.0 against 59.0) and behind (F1 60.0 against 70")
    assert majority.endswith("the most frequent label.")
    assert lookup.startswith("No depth can be given for words (F1 60.0 against 70.0)") and "each word" in lookup


def test_the_best_single_layer_is_named_only_among_its_rivals():
    def claim(f1):
        f1 = np.array(f1, float)
        scores = {"task": "a", "control": "single_layer", "layer": range(13), "f1": f1, "low": f1 - 1, "high": f1 + 1}
        controls = pd.DataFrame(scores).assign(difference=0.0, difference_low=0.0, difference_high=0.0)
        differences = unpaired_differences(range(13), f1, f1 - 1, f1 + 1).assign(task="a")
        return said(stored([("a", 3, 2, 4, 9)], control_scores=controls, single_layer_differences=differences))[-1]

    assert "for a is one of layers 6 to 8." in claim([70] * 6 + [90, 91, 90] + [80] * 4)
    assert "for a is layer 7." in claim([70] * 7 + [91] + [80] * 5)
    assert "no single layer is clearly better" in claim([70] * 7 + [71.5] + [70] * 5)


def test_the_leader_is_found_before_rounding(result, open_page):
    edges = result.tables["ambiguous_edges"].assign(gold_score=0.457, rival_score=0.461)
    page = open_page(replace(result, tables={**result.tables, "ambiguous_edges": edges}).html)
    verdict = page.locator(".edge .verdict").first.inner_text()
    assert "✗" in verdict and verdict.endswith("by 0.461 against 0.457")
