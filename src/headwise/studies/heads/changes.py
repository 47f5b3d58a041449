"""Which heads changed between two runs of one architecture? No head is chosen here, so the intervals are plain."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from headwise.stats import LEVEL
from headwise.stats.verdicts import judged
from headwise.studies.heads.found_arcs import FoundArcs


def head_changes(
    first: FoundArcs, second: FoundArcs, heads: pd.DataFrame, *, by_relation: bool
) -> dict[str, pd.DataFrame]:
    """The second run's accuracy less the first's. `heads` names the direction, layer and head of each column."""
    shared = list(first.rows.keys() & second.rows.keys())
    rows = [np.array([run.rows[key] for key in shared]) for run in (first, second)]
    all_gained, all_arcs, tables = np.zeros((len(shared), len(heads)), np.float32), np.zeros(len(shared)), []
    for relation in first.present(rows[0]):
        (before, arcs, sentences), (after, *_) = (
            first.by_relation(rows[0], relation),
            second.by_relation(rows[1], relation),
        )
        all_gained[sentences] += after - before
        all_arcs[sentences] += arcs
        if by_relation and relation in first.frequent and relation in second.frequent:
            tables.append(heads.assign(relation=relation, **_mean_change(after - before, arcs)))
    all_gained, all_arcs = all_gained[all_arcs > 0], all_arcs[all_arcs > 0]
    by_head = pd.concat([heads.assign(relation="all", **_mean_change(all_gained, all_arcs)), *tables])
    per_layer = heads["head"].max()
    layers = heads[::per_layer].drop(columns="head")
    by_layer = layers.assign(
        **_mean_change(all_gained.reshape(len(all_arcs), len(layers), per_layer).mean(-1), all_arcs)
    )
    both = {"head_differences": by_head, "layer_differences": by_layer}
    return {name: judged(table, "difference", table["sentences"]) for name, table in both.items()}


def _mean_change(gained: np.ndarray, arcs: np.ndarray) -> dict[str, Sequence[float] | np.ndarray | int]:
    """From (sentence, column). Resampling would be too slow for so many columns.

    The standard error is that under no change, as in McNemar's test, summed over sentences. Among
    thousands of tests, one around the estimate is too often small by chance.
    """
    n, change = len(arcs), gained.sum(0, dtype=np.float64) / arcs.sum()
    error = np.sqrt((gained**2).sum(0, dtype=np.float64) * n / max(n - 1, 1)) / arcs.sum()
    margin = special.stdtrit(max(n - 1, 1), 1 - LEVEL / 2) * error
    return {"sentences": n, "difference": 100 * change, "low": 100 * (change - margin), "high": 100 * (change + margin)}
