"""A part of the training data, set aside for early stopping."""

from collections.abc import Hashable, Iterable

import numpy as np

from headwise.errors import HeadwiseError

SHARE = 0.1
MOST = 1000


def set_aside(items: Iterable[Hashable], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the records to train on, and of those to stop on: a random tenth of the items, 1,000 at most.

    `items` names each record's item, as `Items.keys` and `Items.numbers` do.
    """
    number_of: dict[Hashable, int] = {}
    numbers = [number_of.setdefault(item, len(number_of)) for item in items]
    if len(number_of) < 2:
        raise HeadwiseError("Training needs at least two annotated sentences, so that one can be set aside.")
    size = min(MOST, max(1, round(SHARE * len(number_of))))
    is_aside = np.isin(numbers, np.random.default_rng(seed).permutation(len(number_of))[:size])
    return np.flatnonzero(~is_aside), np.flatnonzero(is_aside)
