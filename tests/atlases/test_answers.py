"""The four short answers, from scores that are written by hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import headwise
from headwise.atlases import across
from headwise.atlases.questions import QUESTIONS
from headwise.runs.evidence import Evidence, Score, peak
from tests.atlases.answers import answer_to


def score(measure, value, baseline, reach=2, sentences=500):
    gain = value - baseline
    return Score(
        measure, value, value - reach, value + reach, baseline, gain - reach, gain + reach, sentences=sentences
    )


def attends(value, distance, blind, rule):
    return [score("attends", value, distance), score("attends_blind", value, blind), score("attends_rule", value, rule)]


def encodes(value, chain, embeddings, sentences):
    return [score("encodes", value, chain, 2, sentences), score("encodes_layer_0", value, embeddings, 2, sentences)]


def behaves(value, guess, *hard, sentences=60):
    rivals = zip(("behaves_hard", "behaves_hard_guess"), hard[1:], strict=False)
    return [score("behaves", value, guess), *(score(name, hard[0], rival, 10, sentences) for name, rival in rivals)]


def uses(value, random, previous, same_value, strongest):
    rivals = {"uses": random, "uses_also_previous": previous, "uses_previous": previous, "uses_same_value": same_value}
    return [
        *(score(name, value, rival, 6, 60) for name, rival in rivals.items()),
        score("uses_strongest", strongest, 0),
    ]


@pytest.mark.parametrize(
    ("study", "scores", "expected"),
    [
        ("heads", attends(70, 50, 55, 60), "Yes"),
        ("heads", attends(70, 50, 55, 75), "Yes, but no better than a part-of-speech rule"),
        ("heads", attends(70, 50, 55, 69), "Yes, but not clearly better than a part-of-speech rule"),
        ("heads", attends(57, 51, 57, 69), "No"),
        ("heads", attends(59, 51, 55, 50), "Hardly"),
        ("heads", attends(70, 50, 55, 60)[:1], "Cannot tell"),
        ("trees", encodes(65, 45, 40, 500), "Yes"),
        ("trees", encodes(65, 45, 64, 500), "No"),
        ("trees", encodes(40, 45, 39, 500), "No"),
        ("trees", encodes(40, 45, 39, 50), "Not shown: the probe may lack data"),
        ("trees", encodes(40, 45, 25, 500), "Not shown: the probe may lack data"),
        ("judge", behaves(98, 71, 92, 39, 50), "Yes"),
        ("judge", behaves(95, 71, 39, 45, 50), "Yes, but only for neighbouring words"),
        ("judge", behaves(95, 71, 52, 30, 50), "Yes, but shown only for neighbouring words"),
        ("judge", behaves(98, 71, 92, 39, 50, sentences=12), "Yes, but shown only for neighbouring words"),
        ("judge", behaves(98, 71), "Yes, but shown only for neighbouring words"),
        (
            "judge",
            [*behaves(98, 71, 100, 50), score("behaves_hard_guess", 100, 99, 1, 60)],
            "Yes, but shown only for neighbouring words",
        ),
        ("judge", behaves(70, 71), "No"),
        ("judge", behaves(99, 98), "Cannot tell: guessing solves the pairs too"),
        ("patch", uses(62, 0, 1, 2, 80), "Yes"),
        ("patch", uses(25, 0, 1, 2, 80), "Yes, but other heads matter more"),
        ("patch", uses(40, 0, 1, 39, 80), "No"),
        ("patch", uses(40, 0, 35, 0, 80), "Not clearly"),
    ],
)
def test_a_yes_beats_every_control_by_the_margin_and_carries_its_limit(study, scores, expected):
    assert answer_to(QUESTIONS[study], Evidence(scores)) == expected


def test_ties_are_not_counted_and_no_head_at_or_below_the_baseline_is_named():
    names, languages = {("m", "attends"): ["1-1", "1-2", "1-3"]}, ["A", "B", "C", "D"]
    gains = {
        "won twice": [[9, 1, 0], [9, 2, 0], [4, 4, 0], [-1, -2, -3]],
        "always tied": [[5, 5, 0]] * 4,
        "at the baseline": [[0, -1, -2]] * 4,
        "below it": [[-1, -5, -9]] * 4,
    }
    by_head = {
        ("m", "attends", work): list(zip(languages, np.array(rows), strict=True)) for work, rows in gains.items()
    }
    (row,) = across.shared_heads(by_head, names).itertuples()
    assert (row.work, row.head, row.best_in, row.above_in) == ("won twice", "1-1", 2, 3)
    assert [peak([[1, 3], [2, top], [3, 5]], 5) for top in (7, 5, 4)] == [2, None, None]


def test_two_languages_get_their_shared_heads_and_the_correlation_of_all():
    first, second = np.zeros((2, 30))
    first[:12], second[8:14] = np.arange(12, 0, -1), [1, 9, 1, 1, 1, 1]
    names = {("m", "uses"): [f"{at // 6 + 1}-{at % 6 + 1}" for at in range(30)]}
    (row,) = across.head_overlaps({("m", "uses", "agreement"): [("A", first), ("B", second)]}, names).itertuples()
    assert (row.shared, row.heads) == (2, "2-4 2-3")
    assert row.by_chance == pytest.approx(4 * 4 / 6)  # only layer 2 has strong heads of both, four of its six each
    assert row.correlation == pytest.approx(np.corrcoef(first, second)[0, 1])


def test_unrelated_heads_of_the_same_layers_share_what_chance_gives():
    names = {("m", "uses"): [f"{at // 12 + 1}-{at % 12 + 1}" for at in range(144)]}
    effects = np.zeros((40, 144))
    effects[:, 96:120] = np.random.default_rng(0).random((40, 24))
    languages = [(f"language {number}", row) for number, row in enumerate(effects)]
    overlap = across.head_overlaps({("m", "uses", "agreement"): languages}, names)
    assert overlap["shared"].mean() > 4
    assert overlap["by_chance"].mean() == pytest.approx(overlap["shared"].mean(), abs=0.1)


def test_an_atlas_of_release_0_2_withdraws_uses_and_gives_no_yes_without_its_control(tmp_path):
    atlas = headwise.load_atlas(shutil.copytree(Path(__file__).parents[1] / "stored/v1/atlas", tmp_path / "atlas"))
    czech = atlas.tables["atlas"].query("treebank == 'Czech-PUD'").set_index("measure")
    assert list(czech.loc["uses", ["status", "verdict", "answer"]]) == ["withdrawn", "none", ""]
    assert not czech["answer"].str.startswith("Yes").any() and "uses" not in set(atlas.tables["languages"]["measure"])
    page = (atlas.draw().parent / "languages/Czech.html").read_text(encoding="utf-8")
    assert "Withdrawn" in page and "without the control that a Yes needs" in page
    assert f"{czech.at['uses', 'value']:.1f}%" not in page and "do not show whether" in atlas.summary[0]
