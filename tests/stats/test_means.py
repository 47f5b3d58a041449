"""`mean_interval` and `verdicts`, against SciPy, a plain bootstrap and simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from headwise import HeadwiseError, HeadwiseWarning, Interval, mean_interval, verdicts
from headwise.stats.small_samples import mean_over_items, verdicts_over_items


def clustered(items, seed=0, mean=0.0):
    """Items of one to five values, which share most of their variance."""
    random = np.random.default_rng(seed)
    item = np.repeat(np.arange(items), random.integers(1, 6, items))
    return mean + random.normal(size=items)[item] + 0.3 * random.normal(size=len(item)), item


def test_whole_items_are_resampled():
    values, item = clustered(80)
    drawn = np.random.default_rng(1).integers(80, size=(20_000, 80))
    means = np.bincount(item, values)[drawn].sum(1) / np.bincount(item)[drawn].sum(1)
    found = mean_interval(values, by=item)
    assert (found.value, found.items) == (pytest.approx(values.mean()), 80)
    assert [found.low, found.high] == pytest.approx(np.percentile(means, [2.5, 97.5]), abs=0.03)
    naive = mean_interval(values)
    assert found.high - found.low > 1.5 * (naive.high - naive.low)


def test_few_items_get_students_interval():
    values = np.random.default_rng(0).normal(size=(12, 3))
    expected = stats.ttest_1samp(values.mean(1), 0).confidence_interval()
    found = mean_interval(values.ravel(), by=np.arange(12).repeat(3))
    assert found == pytest.approx((values.mean(), *expected, 12, stats.skew(values.mean(1), bias=False)))
    assert mean_interval([True, False]) == pytest.approx((0.5, np.nan, np.nan, 2, np.nan), nan_ok=True)


@pytest.mark.parametrize("items", [8, 40])
def test_without_an_effect_few_families_have_a_verdict(items):
    families = [[mean_interval(*clustered(items, (run, test))) for test in range(3)] for run in range(200)]
    assert np.mean([set(verdicts(family)) != {"unclear"} for family in families]) <= 0.085
    assert verdicts(mean_interval(*clustered(items, mean=sign * 2)) for sign in (1, -1)) == ["above", "below"]


def test_the_rule_is_that_of_the_studies():
    skewed = np.random.default_rng(0).exponential(size=(41, 16)) - np.linspace(-1, 3, 41)[:, None]
    table = pd.DataFrame(map(mean_interval, skewed))
    _, *tests = np.array([mean_over_items(values) for values in skewed]).T
    assert verdicts(table, digits=2) == list(verdicts_over_items(*tests, 16))
    assert set(verdicts(table)) == {"above", "below", "unclear"}


def test_a_tail_that_points_away_from_the_mean_weakens_it_and_an_unknown_tail_is_the_worst():
    along, against = Interval(1, 0.2, 1.8, 12, skewness=1), Interval(1, 0.2, 1.8, 12, skewness=-1)
    assert (verdicts(along), verdicts(against)) == (["above"], ["unclear"])
    assert verdicts(pd.DataFrame([along]).drop(columns="skewness")) == ["unclear"]


def test_a_family_is_corrected_and_small_effects_count():
    barely = Interval(0.011, 0.001, 0.021, 500)
    assert verdicts(barely) == ["above"] and verdicts(barely, digits=2) == ["unclear"]
    assert verdicts(Interval(2e-6, 1e-6, 3e-6, 500)) == ["unclear"]  # as from two ways of rounding one number
    assert verdicts([barely, Interval(0, -1, 1, 500)]) == ["unclear", "unclear"]
    assert verdicts(Interval(0.3, 0.2, 0.4, 50), against=0.5) == ["below"]
    untestable = [
        mean_interval([5, 6, 7, 6, 5, 6, 7]),
        mean_interval([1] * 40),
        mean_interval([0.1] * 9),
        mean_interval([1]),
    ]
    assert verdicts([*untestable, barely]) == [*["none"] * 4, "above"] and verdicts([]) == []


def test_a_table_in_any_order_with_missing_values():
    values, item = clustered(40)
    table = pd.DataFrame({"x": pd.array(values, dtype="Float64"), "item": pd.Categorical([f"s{n}" for n in item])})
    gaps = pd.DataFrame({"x": pd.array([None, None], dtype="Float64"), "item": ["s0", "never scored"]})
    shuffled = pd.concat([table, gaps]).sample(frac=1, random_state=0)
    with pytest.warns(HeadwiseWarning, match=f"missing values: 2 of {len(shuffled)}"):
        assert mean_interval(shuffled["x"], by=shuffled["item"]) == pytest.approx(mean_interval(table.x, table.item))


@pytest.mark.parametrize(
    ("values", "by", "message"),
    [
        ([], None, "no value"),
        ([np.nan], None, "no value"),
        ([1, np.inf], None, "infinite"),
        (["a"], None, "single numbers"),
        ([[1, 2], [3, 4]], None, "single numbers"),
        (pd.DataFrame({"x": [1, 2]}), None, "one column"),
        ([1, 2], "item", "one column"),
        ([1, 2], [1], "its length is 1, not 2"),
        ([1, 2], ["a", None], "value 2 is missing"),
        (pd.Series([1, 2]), pd.Series(["a", "b"], index=[1, 0]), "different indexes"),
    ],
)
def test_what_has_no_mean_is_refused(values, by, message):
    with pytest.raises(HeadwiseError, match=message):
        mean_interval(values, by)


@pytest.mark.parametrize("given", [[0.1, 0.2, 0.3, 40], 0.5, pd.DataFrame({"value": [1]}), {"a": Interval(1, 0, 2, 9)}])
def test_verdicts_need_intervals(given):
    with pytest.raises(HeadwiseError, match="what mean_interval returns"):
        verdicts(given)
