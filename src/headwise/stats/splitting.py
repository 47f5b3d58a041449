"""A part of the training data, set aside for early stopping."""

import numpy as np

from headwise.errors import HeadwiseError

SHARE = 0.1
MOST = 1000


def set_aside(sentences: np.ndarray | range, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The sentences to train on, and a random tenth (1,000 at most) to stop on."""
    if len(sentences) < 2:
        raise HeadwiseError("Training needs at least two annotated sentences, so that one can be set aside.")
    shuffled = np.random.default_rng(seed).permutation(sentences)
    n = min(MOST, max(1, round(SHARE * len(sentences))))
    return np.sort(shuffled[n:]), np.sort(shuffled[:n])
