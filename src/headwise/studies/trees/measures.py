"""The five measures over a treebank, in percent, from each sentence's sums."""

from typing import NamedTuple

import numpy as np

from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.items import Items

CHOSEN_BY = {"uuas": "uuas", "las": "las", "uas": "las", "spearman": "uuas", "root": "root"}
"""Each measure, and the one by which the held-out training sentences choose its best layer."""
METRICS = tuple(CHOSEN_BY)
OF_DISTANCES = ("uuas", "spearman")
"""Those that need only the distance probe."""
LENGTHS = np.arange(5, 51)
"""The correlation is averaged over the sentences of each of these lengths, and then over the lengths."""


class Sizes(NamedTuple):
    arcs: np.ndarray
    """Of each sentence, without punctuation."""
    lengths: np.ndarray
    """Each sentence's words."""
    items: Items


def uuas(found: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """The undirected unlabelled attachment score: 100 × gold arcs found / gold arcs (Hewitt and Manning 2019).

    Both are counted over the treebank, without punctuation. The predicted tree is the minimum spanning tree of the
    probe's distances, and `is_found` says which arcs it has.
    """
    return 100 * ratio(found, arcs)


def is_found(dependents: np.ndarray, governors: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Whether each gold arc is an edge in either direction. Each probe's tree joins every word to its `neighbours`."""
    return (neighbours[:, dependents] == governors) | (neighbours[:, governors] == dependents)


def measure(metric: str, sums: np.ndarray, sizes: Sizes, seed: int) -> Estimate:
    """`sums` is (sentence, column)."""
    arcs, lengths, items = sizes
    if metric == "spearman":
        counts = (lengths[:, None] == LENGTHS).astype(float)
        cells = np.column_stack([sums, np.ones(len(sums))])[:, :, None] * counts[:, None]
        return items.resampled_sums(cells.reshape(len(sums), -1), seed).map(_mean_over_lengths)
    if metric == "uuas":
        return items.resampled_sums(np.column_stack([sums, arcs]), seed).map(lambda x: uuas(x[..., :-1], x[..., -1:]))
    count = np.ones(len(sums)) if metric == "root" else lengths
    totals = items.resampled_sums(np.column_stack([sums, count]), seed)
    return totals.map(lambda x: 100 * ratio(x[..., :-1], x[..., -1:]))


def bearing_on(metric: str, sizes: Sizes) -> int:
    """How many items count for it."""
    arcs, lengths, items = sizes
    return items.count_among({"uuas": arcs > 0, "spearman": np.isin(lengths, LENGTHS)}.get(metric, lengths > 0))


def _mean_over_lengths(totals: np.ndarray) -> np.ndarray:
    totals = totals.reshape(*totals.shape[:-1], -1, len(LENGTHS))
    sums, counts = totals[..., :-1, :], totals[..., -1:, :]
    return 100 * ratio((sums / np.maximum(counts, 1)).sum(-1), (counts > 0).sum(-1))
