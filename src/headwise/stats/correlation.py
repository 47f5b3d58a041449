"""Pearson's and Spearman's correlations, times 100 as similarity benchmarks give them."""

import numpy as np
from scipy.stats import rankdata

from headwise.stats.bootstrap import RESAMPLES, Estimate, ratio


def correlations(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """NaN where either is constant."""
    return {"pearson": _pearson(x, y), "spearman": _pearson(rankdata(x), rankdata(y))}


def resampled_correlations(x: np.ndarray, y: np.ndarray, seed: int) -> dict[str, Estimate]:
    random = np.random.default_rng(seed)
    draws = [
        correlations(x[drawn], y[drawn]) for drawn in (random.integers(len(x), size=len(x)) for _ in range(RESAMPLES))
    ]
    return {
        name: Estimate(np.array(value), np.array([draw[name] for draw in draws]))
        for name, value in correlations(x, y).items()
    }


def _pearson(x: np.ndarray, y: np.ndarray) -> float:
    if not np.ptp(x) or not np.ptp(y):
        return float("nan")
    x, y = x - x.mean(), y - y.mean()
    return float(100 * ratio(x @ y, np.sqrt((x @ x) * (y @ y))))
