import numpy as np
import pytest
from scipy import stats

from headwise.stats.correlation import correlations
from headwise.stats.ranks import chi2_log10_p, kruskal_wallis, mann_whitney_u, rank_r_squared
from headwise.stats.verdicts import holm


def sample(k, n=200, shift=0.3, seed=0):
    random = np.random.default_rng(seed)
    groups = random.integers(k, size=n)
    return (random.normal(size=n) + shift * groups).round(1), groups


@pytest.mark.parametrize("k", [2, 3, 6])
def test_kruskal_wallis_is_scipys(k):
    values, groups = sample(k)
    found, expected = kruskal_wallis(values, groups), stats.kruskal(*(values[groups == g] for g in range(k)))
    assert (found.statistic, found.log10_p) == pytest.approx((expected.statistic, np.log10(expected.pvalue)))
    assert (found.effect_size, found.chance) == pytest.approx((expected.statistic / 199, (k - 1) / 199))


def test_two_groups_give_mann_whitneys_test():
    values, groups = sample(2)
    expected = stats.mannwhitneyu(values[groups == 0], values[groups == 1], use_continuity=False)
    assert mann_whitney_u(values, groups) == expected.statistic
    assert kruskal_wallis(values, groups).log10_p == pytest.approx(np.log10(expected.pvalue))


@pytest.mark.parametrize("freedom", range(1, 8))
def test_log_p_is_scipys_and_goes_on_where_that_underflows(freedom):
    for statistic in 0.01, 3, 900:
        assert chi2_log10_p(statistic, freedom) == pytest.approx(
            stats.chi2.logsf(statistic, freedom) / np.log(10), abs=1e-9
        )
    # Far out, the tail is twice the density.
    assert chi2_log10_p(1e5, freedom) == pytest.approx(
        (stats.chi2.logpdf(1e5, freedom) + np.log(2)) / np.log(10), abs=1e-3
    )


def test_holm_by_hand():
    np.testing.assert_allclose(10 ** holm(np.log10([0.04, np.nan, 0.01, 0.03, 0.9])), [0.09, np.nan, 0.04, 0.09, 0.9])


def test_strata_by_hand():
    # Ranks 1 2 | 3 4 lie ∓½ around their strata's means. Group 0 sums to −1, with a variance of ¼ + ¼.
    found = kruskal_wallis(np.array([1, 2, 7, 9]), np.array([0, 1, 0, 1]), np.array([5, 5, 6, 6]))
    assert (found.statistic, found.effect_size) == pytest.approx((2, 1))


def test_an_effect_of_length_alone_vanishes_at_fixed_length():
    p_values = []
    for seed in range(200):
        random = np.random.default_rng(seed)
        length = random.integers(30, size=300)
        groups, values = np.digitize(length + random.normal(0, 4, 300), [10, 20]), length + random.normal(0, 4, 300)
        assert kruskal_wallis(values, groups).effect_size > 0.4
        p_values.append(10 ** kruskal_wallis(values, groups, length).log10_p)
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert kruskal_wallis(values + 10 * groups, groups, length).effect_size > 0.3


def test_nothing_to_compare_is_not_a_zero():
    values, groups = sample(3)
    for found in (
        kruskal_wallis(values, 0 * groups),
        kruskal_wallis(0 * values, groups),
        kruskal_wallis(values, groups, groups),
    ):
        assert np.isnan([found.effect_size, found.log10_p]).all()


def test_correlations_are_scipys():
    x, y = sample(5)
    expected = {"pearson": 100 * stats.pearsonr(x, y)[0], "spearman": 100 * stats.spearmanr(x, y)[0]}
    assert correlations(x, y) == pytest.approx(expected)


def test_r_squared_on_one_predictor():
    values, groups = sample(5)
    r = stats.pearsonr(stats.rankdata(values), groups)[0]
    assert rank_r_squared(values, groups[:, None]) == pytest.approx(1 - (1 - r**2) * 199 / 198)
