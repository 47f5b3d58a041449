"""The five measures over a treebank, in percent, from each sentence's sums."""

import numpy as np

from headwise.stats.bootstrap import Estimate, ratio, resampled_sums

CHOSEN_BY = {"uuas": "uuas", "las": "las", "uas": "las", "spearman": "uuas", "root": "root"}
"""Each measure, and the one by which the held-out training sentences choose its best layer."""
METRICS = tuple(CHOSEN_BY)
LENGTHS = np.arange(5, 51)
"""The correlation is averaged over the sentences of each of these lengths, and then over the lengths."""


def measure(metric: str, sums: np.ndarray, arcs: np.ndarray, lengths: np.ndarray, seed: int) -> Estimate:
    """`sums` is (sentence, column). `arcs` and `lengths` count each sentence's arcs without punctuation, and words."""
    if metric == "spearman":
        counts = (lengths[:, None] == LENGTHS).astype(float)
        cells = np.column_stack([sums, np.ones(len(sums))])[:, :, None] * counts[:, None]
        return resampled_sums(cells.reshape(len(sums), -1), seed).map(_mean_over_lengths)
    count = {"uuas": arcs, "root": np.ones(len(sums))}.get(metric, lengths)
    return resampled_sums(np.column_stack([sums, count]), seed).map(lambda x: 100 * ratio(x[..., :-1], x[..., -1:]))


def bearing_on(metric: str, arcs: np.ndarray, lengths: np.ndarray) -> int:
    """How many sentences count for it."""
    return int({"uuas": arcs > 0, "spearman": np.isin(lengths, LENGTHS)}.get(metric, lengths > 0).sum())


def _mean_over_lengths(totals: np.ndarray) -> np.ndarray:
    totals = totals.reshape(*totals.shape[:-1], -1, len(LENGTHS))
    sums, counts = totals[..., :-1, :], totals[..., -1:, :]
    return 100 * ratio((sums / np.maximum(counts, 1)).sum(-1), (counts > 0).sum(-1))
