"""Whether a feature differs among groups, by rank tests whose p-values never underflow."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.stats import rankdata


@dataclass(frozen=True)
class RankTest:
    """All NaN where there is nothing to compare: one group, or one value."""

    statistic: float = math.nan
    log10_p: float = math.nan
    effect_size: float = math.nan
    """ε²: the share of the ranks' variance that lies between the groups."""
    chance: float = math.nan
    """The ε² to expect of random groups."""


def kruskal_wallis(values: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> RankTest:
    """H with the correction for ties, and ε² = H / (n − 1).

    With `strata`, items are compared only within their stratum, by the generalised Mantel-Haenszel statistic on the
    ranks (Landis et al. 1978), and n − 1 is summed over the strata. One stratum gives H itself.
    """
    if not len(values):
        return RankTest()
    ranks = rankdata(values)
    group = np.unique(groups, return_inverse=True)[1]
    stratum = np.unique(np.zeros(len(values)) if strata is None else strata, return_inverse=True)[1]
    counts = np.zeros((stratum.max() + 1, group.max() + 1))
    np.add.at(counts, (stratum, group), 1)
    sizes = counts.sum(1)
    centred = ranks - (np.bincount(stratum, ranks) / sizes)[stratum]
    variances = np.bincount(stratum, centred**2) / np.maximum(sizes - 1, 1)
    covariance = np.diag(variances @ counts) - (counts.T * variances / sizes) @ counts
    spreads, axes = np.linalg.eigh(covariance)
    free = spreads > 1e-10 * (variances @ sizes)
    if not free.any():
        return RankTest()
    statistic = float(((np.bincount(group, centred) @ axes[:, free]) ** 2 / spreads[free]).sum())
    freedom, comparisons = int(free.sum()), float((sizes - 1).sum())
    return RankTest(statistic, chi2_log10_p(statistic, freedom), statistic / comparisons, freedom / comparisons)


def mann_whitney_u(values: np.ndarray, groups: np.ndarray) -> float:
    """U of the first of two groups. Its two-sided test, without a continuity correction, is Kruskal-Wallis's."""
    first = groups == groups.min()
    return float(rankdata(values)[first].sum() - first.sum() * (first.sum() + 1) / 2)


def rank_r_squared(values: np.ndarray, predictors: np.ndarray) -> float:
    """The share of the ranks' variance that a linear fit explains, adjusted so that chance gives 0."""
    n, freedom = len(values), len(values) - predictors.shape[1] - 1
    if freedom < 1 or not np.ptp(values):
        return math.nan
    ranks, centred = rankdata(values) - (n + 1) / 2, predictors - predictors.mean(0)
    left = ranks - centred @ np.linalg.lstsq(centred, ranks)[0]
    return float(1 - (left @ left) / (ranks @ ranks) * (n - 1) / freedom)


def chi2_log10_p(statistic: float, freedom: int) -> float:
    """The upper tail as a finite sum, in logarithms. scipy's `logsf` gives −∞ from about 1,500 on."""
    if statistic <= 0:
        return 0.0
    half, powers = statistic / 2, np.arange(freedom % 2 / 2, freedom / 2)
    terms = list(powers * math.log(half) - half - special.gammaln(powers + 1))
    if freedom % 2:
        terms.append(math.log(2) + special.log_ndtr(-math.sqrt(statistic)))
    return min(0.0, float(special.logsumexp(terms)) / math.log(10))
