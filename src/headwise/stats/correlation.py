"""Pearson's and Spearman's correlations, times 100 as similarity benchmarks give them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from headwise.stats.bootstrap import Estimate, ratio, resample_counts

_FEWEST_POINTS = 4


def correlations(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """NaN where either is constant."""
    return {"pearson": _pearson(x, y), "spearman": _pearson(rankdata(x), rankdata(y))}


def resampled_correlations(x: np.ndarray, y: np.ndarray, items: np.ndarray, seed: int) -> dict[str, Estimate]:
    """`items` numbers each point's item from 0. Whole items are resampled."""
    counts = resample_counts(int(items.max()) + 1, seed)
    x_levels, y_levels = rankdata(x, "dense"), rankdata(y, "dense")
    draws = []
    for times in counts:
        drawn = np.arange(len(x)).repeat(times[items])
        spearman = _pearson(_ranks(x_levels[drawn]), _ranks(y_levels[drawn]))
        draws.append({"pearson": _pearson(x[drawn], y[drawn]), "spearman": spearman})
    return {
        name: Estimate(np.array(value), np.array([draw[name] for draw in draws]))
        for name, value in correlations(x, y).items()
    }


def _ranks(levels: np.ndarray) -> np.ndarray:
    """`rankdata` of small whole numbers, by counting them. Sorting each resample anew takes most of the time."""
    if np.isnan(levels).any():
        return levels
    levels = levels.astype(int)
    counts = np.bincount(levels)
    return (counts.cumsum() - (counts - 1) / 2)[levels]


def _pearson(x: np.ndarray, y: np.ndarray) -> float:
    if not np.ptp(x) or not np.ptp(y):
        return float("nan")
    x, y = x - x.mean(), y - y.mean()
    return float(100 * ratio(x @ y, np.sqrt((x @ x) * (y @ y))))


def between_runs(table: pd.DataFrame, over: str, metrics: Sequence[str], method: str) -> pd.DataFrame:
    """Between each two runs, over the relations or tasks that both have. Intervals are Fisher's."""
    parts = []
    for metric in metrics:
        wide = table.pivot(index=over, columns="run", values=metric)[table["run"].unique()]
        first, second = np.triu_indices(wide.shape[1], 1)
        present = wide.notna().to_numpy(int)
        count, r = (present.T @ present)[first, second], wide.corr(method, _FEWEST_POINTS).to_numpy()[first, second]
        # Ranks vary a little more (Fieller et al. 1957).
        margin = 1.96 * np.sqrt((1.06 if method == "spearman" else 1) / (count - 3).clip(1))
        low, high = (100 * np.tanh(np.arctanh(r.clip(-1 + 1e-12, 1 - 1e-12)) + way * margin) for way in (-1, 1))
        runs = {"first_run": wide.columns[first], "second_run": wide.columns[second], "metric": metric, "count": count}
        parts.append(pd.DataFrame(runs | {"correlation": 100 * r, "low": low, "high": high}))
    return pd.concat(parts).dropna(subset="correlation")
