"""How alike two rankings of one model's heads are, as in two languages."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from headwise.stats.correlation import correlations

STRONGEST = 10


class Overlap(NamedTuple):
    shared: int
    """Of the strongest heads of each. A head with no positive effect, or tied with one left out, is not among them."""
    by_chance: float
    """As many would be shared by random heads of the same layers. Drawn from all layers, they would be too easy to
    beat: two runs in which only one layer matters share most of their heads, whichever those are."""
    correlation: float
    """Pearson's, of all heads' effects, from −1 to 1."""
    heads: list[int]
    """The shared ones, the strongest first."""


def head_overlap(first: np.ndarray, second: np.ndarray, layers: Sequence[Hashable]) -> Overlap:
    """From each head's effect in the two runs, and its layer."""
    one, other = strongest_heads(first), strongest_heads(second)
    shared = sorted(one & other, key=lambda head: (-first[head] - second[head], head))
    correlation = correlations(first, second)["pearson"] / 100
    heads_in, other_in = Counter(layers), Counter(layers[head] for head in other)
    by_chance = sum(other_in[layers[head]] / heads_in[layers[head]] for head in sorted(one))
    return Overlap(len(shared), float(by_chance), correlation, shared)


def strongest_heads(effects: np.ndarray) -> set[int]:
    first_left_out = np.sort(effects)[-STRONGEST - 1] if len(effects) > STRONGEST else 0
    return set(np.flatnonzero(effects > max(first_left_out, 0)).tolist())
