"""How far two clusterings of the same items agree. Labels run from 0 to k − 1."""

import numpy as np
from scipy.optimize import linear_sum_assignment

SHUFFLES = 9999


def match_labels(labels: np.ndarray, reference: np.ndarray, k: int) -> np.ndarray:
    """`labels`, renamed one to one so that as many as possible equal `reference`."""
    overlap = np.bincount(labels * k + reference, minlength=k * k).reshape(k, k)
    return linear_sum_assignment(overlap, maximize=True)[1][labels]


def agreement(labels: np.ndarray, reference: np.ndarray, k: int) -> int:
    return int((match_labels(labels, reference, k) == reference).sum())


def chance_agreement(labels: np.ndarray, reference: np.ndarray, k: int, seed: int) -> tuple[float, float]:
    """The mean agreement of shuffled labels, and how often they agree as well as the real ones."""
    orders = np.random.default_rng(seed).permuted(np.tile(labels, (SHUFFLES, 1)), axis=1)
    cells = orders * k + reference + k * k * np.arange(SHUFFLES)[:, None]
    overlaps = np.bincount(cells.ravel(), minlength=SHUFFLES * k * k).reshape(SHUFFLES, k, k)
    matched = np.array([linear_sum_assignment(overlap, maximize=True)[1] for overlap in overlaps])
    shuffled = np.take_along_axis(overlaps, matched[..., None], axis=2).sum((1, 2))
    as_well = int((shuffled >= agreement(labels, reference, k)).sum())
    return float(shuffled.mean()), (as_well + 1) / (SHUFFLES + 1)
