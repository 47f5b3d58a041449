"""Which heads are patched, alone and together. Heads are numbered through the layers from 0."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

REGIONS = ("cue", "between", "answer")
COUNTS = (1, 2, 5, 10, 20)
BEST = 10
"""So many heads stand for the best, in the headline and against those that attend."""

Condition = tuple[str, Any, int]
"""Its kind, and two things that tell it from others of that kind."""


@dataclass(frozen=True)
class Estimated:
    """For each item."""

    measure: np.ndarray
    other_measure: np.ndarray
    estimates: np.ndarray
    """(item, layer, head)"""

    @property
    def gap(self) -> np.ndarray:
        return self.measure - self.other_measure


@dataclass(frozen=True)
class Plan:
    shape: tuple[int, int]
    order: list[int]
    """All heads, by the size of their estimate on the choosing items."""
    exact: list[int]
    connected: list[int]
    sets: dict[tuple[str, int], list[int]]
    """The `best` heads, whose estimates are highest, and the most `attending`, by their count."""

    @classmethod
    def of(cls, lead: np.ndarray, n_exact: int, n_connected: int, accuracy: np.ndarray | None) -> "Plan":
        """`lead`: the estimates on the choosing items, and `accuracy` that on the relation, as (layer, head)."""
        order, best = (np.argsort(-values.ravel(), kind="stable").tolist() for values in (np.abs(lead), lead))
        sets = {("best", min(count, lead.size)): best[:count] for count in COUNTS}
        if accuracy is not None:
            sets["attending", min(BEST, lead.size)] = np.argsort(-accuracy.ravel(), kind="stable")[:BEST].tolist()
        return cls((len(lead), lead.shape[1]), order, order[: max(n_exact, n_connected)], order[:n_connected], sets)

    @property
    def n_best(self) -> int:
        return min(BEST, len(self.order))

    def mask(self, heads: Iterable[int]) -> np.ndarray:
        """(1, layer, head)"""
        return np.isin(np.arange(len(self.order)), list(heads)).reshape(1, *self.shape)
