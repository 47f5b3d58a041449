import numpy as np
import pytest
from scipy import stats

from headwise.stats.small_samples import difference_over_items, mean_over_items, ratio_of_means, verdicts_over_items


def test_the_bounds_of_a_ratio_are_where_the_paired_t_test_begins_to_fail():
    random = np.random.default_rng(0)
    gaps = random.normal(2, 1, 9)
    changes = 0.3 * gaps + random.normal(0, 0.5, 9)
    value, low, high, p = ratio_of_means(changes, gaps)
    assert low < value == pytest.approx(changes.mean() / gaps.mean()) and value < high
    assert [stats.ttest_1samp(changes - bound * gaps, 0).pvalue for bound in (low, high)] == pytest.approx([0.05] * 2)
    assert stats.ttest_1samp(changes, 0).pvalue <= p < 0.2
    assert np.isnan(ratio_of_means(changes, gaps - gaps.mean() + 0.1).low)


def test_a_verdict_needs_eight_items_a_corrected_test_and_bounds_that_show():
    tests = [
        (1, 2, 0.001, 8, "above"),
        (-2, -1, 0.001, 8, "below"),
        (1, 2, 0.001, 7, "none"),
        (np.nan, np.nan, np.nan, 24, "none"),
        (0.1, 2, 0.04, 24, "unclear"),
        (-1, 2, 0.5, 24, "unclear"),
        (1e-6, 2e-6, 0.001, 24, "unclear"),
    ]
    *numbers, expected = zip(*tests, strict=True)
    assert tuple(verdicts_over_items(*numbers)) == expected


def test_against_a_group_that_hardly_varies_welchs_test_is_that_of_one_sample():
    skewed, steady = np.random.default_rng(0).exponential(size=12) - 4, np.linspace(-1e-4, 1e-4, 40)
    alone = mean_over_items(skewed)
    assert difference_over_items(skewed, steady) == pytest.approx(alone, rel=1e-3)
    assert difference_over_items(steady, skewed).p == pytest.approx(alone.p, rel=1e-3)
    assert alone.p > 2 * stats.ttest_ind(skewed, steady, equal_var=False).pvalue
