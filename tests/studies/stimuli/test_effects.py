import numpy as np
import pandas as pd
import pytest
from scipy import stats

from headwise import load_stimuli
from headwise.corpora.stimuli.stimulus import suites_of
from headwise.stats.small_samples import means_allowing_for_skew
from headwise.studies.stimuli.conditions import labels_of
from headwise.studies.stimuli.effects import across_items, confound_of, effects_of
from headwise.studies.stimuli.predictions import exact_interval


def values_of(cells):
    """`cells`: a value for each condition, whose name has a letter for each factor's level."""
    conditions = {name: dict(zip("fgh", name, strict=False)) for name in cells}
    return {
        (e.name, e.contrast, e.within): e.of({k: np.array(v) for k, v in cells.items()}) for e in effects_of(conditions)
    }


def test_a_crossed_design_worked_by_hand():
    assert values_of({"ax": 1, "ay": 7, "bx": 2, "by": 5}) == {
        ("f", "b − a", ""): -0.5,
        ("g", "y − x", ""): 4.5,
        ("f:g", "(b − a) × (y − x)", ""): -3,
    }
    cube = {a + b + c: 0 for a in "ab" for b in "xy" for c in "pq"} | {"byq": 8}
    assert list(values_of(cube).values()) == [2, 2, 2, 4, 4, 4, 8]


def test_levels_that_do_not_name_their_factor_are_given_it():
    assert [contrast for _, contrast, _ in values_of({"aa": 0, "ab": 0, "ba": 0})] == ["f=b − f=a", "g=b − g=a"]
    assert [contrast for _, contrast, _ in values_of({"0": 0, "1": 0})] == ["f=1 − f=0"]


@pytest.mark.parametrize(
    ("name", "levels", "label"),
    [
        ("a", {"Comma": "no comma", "Length": "short"}, "a: no comma, short"),
        ("no comma_short", {"Comma": "no comma", "Length": "short"}, "no comma, short"),
        ("yes_short", {"Comma": "yes", "Length": "short"}, "Comma=yes, short"),
        ("filler", {"kind": "filler", "version": ""}, "filler"),
        ("1", {"condition": "1"}, "1"),
    ],
)
def test_a_condition_s_label_gives_its_levels(name, levels, label):
    assert labels_of({name: levels}) == {name: label}


def test_every_two_of_three_levels_are_compared():
    found = values_of({"ax": 0, "ay": 1, "bx": 0, "by": 3, "cx": 2, "cy": 9})
    assert [(contrast, value) for (_, contrast, _), value in found.items()] == [
        *[("b − a", 1), ("c − a", 5), ("c − b", 4), ("y − x", pytest.approx(11 / 3))],
        *[("(b − a) × (y − x)", 2), ("(c − a) × (y − x)", 6), ("(c − b) × (y − x)", 4)],
    ]
    assert len(values_of(dict.fromkeys("abcdefg", 0))) == 6


def test_a_design_that_is_not_crossed_compares_only_like_with_like():
    assert values_of({"ax": 1, "ay": 7, "bx": 2}) == {("f", "b − a", "x"): 1, ("g", "y − x", "a"): 6}
    assert values_of({"ax": 1, "by": 7}) == {}


def test_the_interval_is_student_s_and_the_test_never_bolder():
    values = np.random.default_rng(0).exponential(size=(12, 200)) - np.linspace(0, 2, 200)
    found, plain = means_allowing_for_skew(values), stats.ttest_1samp(values, 0)
    assert pytest.approx(np.array(plain.confidence_interval())) == found[["low", "high"]].to_numpy().T
    assert (found["p"] >= plain.pvalue * (1 - 1e-6)).all() and (found["p"] > 2 * plain.pvalue).any()
    assert means_allowing_for_skew(-values)["p"].to_numpy() == pytest.approx(found["p"].to_numpy())


def test_items_that_the_model_cannot_yet_tell_apart_count_once():
    values = np.random.default_rng(0).normal(1, 1, (5, 1))
    once, often = across_items(values, list("abcde")), across_items(values.repeat(4, 0), sorted("abcde" * 4))
    pd.testing.assert_frame_equal(once, often)


def test_what_could_explain_an_effect():
    rows = [
        {"item": 1, "number": n, "form": f, "sentence": f"The key to the | {noun} || {verb} | lost"}
        for n, noun in (("sg", "door"), ("pl", "doors"))
        for f, verb in (("good", "is"), ("bad", "are"))
    ]

    def confounds(rows, region, causal=True):
        (suite,) = suites_of(load_stimuli(rows, factors=["number", "form"]))
        return [confound_of(effect, suite, region, causal=causal) for effect in effects_of(suite.conditions)]

    assert confounds(rows, "4") == ["neighbours", "words", "neighbours"]
    assert confounds(rows, "5") == ["none", "neighbours", "none"]
    assert confounds(rows, "1") == ["none"] * 3 and confounds(rows, "1", causal=False)[0] == "neighbours"
    apart = [row | {"sentence": row["sentence"].replace("||", "| now |")} for row in rows]
    assert confounds(apart, "4") == ["none", "words", "none"]
    swapped = [row | {"item": 2, "form": {"good": "bad", "bad": "good"}[row["form"]]} for row in apart]
    assert confounds(apart + swapped, "4") == ["none"] * 3


@pytest.mark.parametrize("hits", [0, 7, 19])
def test_a_share_s_interval_is_exact(hits):
    assert exact_interval(hits / 19, 19) == pytest.approx(tuple(stats.binomtest(hits, 19).proportion_ci()))
