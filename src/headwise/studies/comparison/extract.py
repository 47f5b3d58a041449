"""The little that a comparison keeps of each result, so that hundreds of them fit in memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from headwise.stats.bootstrap import Estimate, ratio, resampled_sums

Metric = tuple[str, str]
"""(part, metric), such as ("det", "gain") or ("test", "spearman")."""
HEADLINE = ["part", "metric", "value", "low", "high"]


@dataclass(frozen=True)
class Scored:
    """The scores of a corpus's units of resampling: sentences, pairs or contexts."""

    name: str
    """Tells a result's corpora apart: a task or a split."""
    rows: dict[str, int]
    """Each unit's, by its content."""
    estimate: Callable[[np.ndarray, int], dict[Metric, Estimate]]
    """From rows and a seed. Two results that are given the same units in the same order are resampled alike."""


@dataclass(frozen=True)
class Extract:
    run: Mapping[str, Any]
    headlines: pd.DataFrame
    scored: list[Scored]
    table: pd.DataFrame | None = None
    """What the study's own comparison needs."""
    maps: Mapping[str, np.ndarray] | None = None
    """For `heads`: each relation's knowledge map, flattened."""


def rows_by_key(keys: Iterable[str]) -> dict[str, int]:
    """A unit that occurs twice counts twice."""
    rows: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for row, key in enumerate(keys):
        seen[key] += 1
        rows[f"{key}#{seen[key]}"] = row
    return rows


def means(name: str, items: pd.DataFrame) -> Scored:
    """`items` has `key`, `part`, `metric`, `sum` and `count`. Items of one key are resampled together."""
    unit, keys = pd.factorize(items["key"])
    column, metrics = pd.factorize(pd.MultiIndex.from_frame(items[["part", "metric"]]))
    places = np.tile(unit, 2), np.concatenate([column, column + len(metrics)])
    cells = sparse.csr_array((np.concatenate([items["sum"], items["count"]]).astype(float), places))

    def estimate(rows: np.ndarray, seed: int) -> dict[Metric, Estimate]:
        found = resampled_sums(cells[rows], seed).map(lambda sums: ratio(*np.split(sums, 2, axis=-1)))
        return {metric: Estimate(found.value[i], found.draws[:, i]) for i, metric in enumerate(metrics)}

    return Scored(name, rows_by_key(keys), estimate)
