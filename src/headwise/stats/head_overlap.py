"""How alike two rankings of one model's heads are, as in two languages."""

from typing import NamedTuple

import numpy as np

from headwise.stats.correlation import correlations

STRONGEST = 10


class Overlap(NamedTuple):
    shared: int
    """Of the strongest heads of each. A head with no positive effect, or tied with one left out, is not among them."""
    by_chance: float
    """As many would be shared if the heads were drawn at random."""
    correlation: float
    """Pearson's, of all heads' effects, from −1 to 1."""
    heads: list[int]
    """The shared ones, the strongest first."""


def head_overlap(first: np.ndarray, second: np.ndarray) -> Overlap:
    one, other = strongest_heads(first), strongest_heads(second)
    shared = sorted(one & other, key=lambda head: (-first[head] - second[head], head))
    correlation = correlations(first, second)["pearson"] / 100
    return Overlap(len(shared), len(one) * len(other) / len(first), correlation, shared)


def strongest_heads(effects: np.ndarray) -> set[int]:
    first_left_out = np.sort(effects)[-STRONGEST - 1] if len(effects) > STRONGEST else 0
    return set(np.flatnonzero(effects > max(first_left_out, 0)).tolist())
