"""Which heads are patched, alone and together. Heads are numbered through the layers from 0."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from headwise.studies.patch.sample import ItemSample

REGIONS = ("cue", "between", "answer")
COUNTS = (1, 2, 5, 10, 20)
BEST = 10
"""So many heads stand for the best, in the headline and against those that attend."""

Condition = tuple[str, Any, int]
"""Its kind, and two things that tell it from others of that kind."""


@dataclass(frozen=True)
class Estimated:
    """For each item."""

    logit_difference: np.ndarray
    other_logit_difference: np.ndarray
    estimates: np.ndarray
    """(item, layer, head)"""

    @property
    def gap(self) -> np.ndarray:
        return self.logit_difference - self.other_logit_difference


@dataclass(frozen=True)
class HeadSet:
    heads: list[int]
    """As all the choosing items choose them, the first in rank first."""
    masks: np.ndarray
    """(scored item, layer, head): as they are chosen without that item."""

    @classmethod
    def fixed(cls, heads: Iterable[int], shape: tuple[int, int], sample: ItemSample) -> Self:
        heads = list(heads)
        return cls(heads, mask_of(heads, shape).repeat(len(sample.scored), axis=0))

    @classmethod
    def highest(
        cls,
        scores: np.ndarray,
        count: int,
        sample: ItemSample,
        among: np.ndarray | bool = True,
        above: np.ndarray | None = None,
    ) -> Self:
        """The heads with the highest mean of `scores`, which are (item, layer, head), if it exceeds that of `above`."""
        weights = np.vstack([sample.chooses, sample.chooses_for]) * among * sample.weights
        sums = weights @ scores.reshape(len(scores), -1)
        fits = np.full(sums.shape, True) if above is None else sums > weights @ above.reshape(len(scores), -1)
        order = np.argsort(np.where(fits, -sums, np.inf), kind="stable")
        chosen = (order.argsort() < count) & fits
        return cls([head for head in order[0].tolist() if chosen[0, head]], chosen[1:].reshape(-1, *scores.shape[1:]))


@dataclass(frozen=True)
class PatchingPlan:
    shape: tuple[int, int]
    order: list[int]
    """All heads, by the size of their estimate on the choosing items."""
    exact: list[int]
    connected: list[int]
    sets: dict[tuple[str, int], HeadSet]
    """By how they were chosen, and their count. The `best` are those whose estimates are highest."""

    @classmethod
    def of(
        cls,
        sample: ItemSample,
        estimates: np.ndarray,
        n_exact: int,
        n_connected: int,
        others: dict[str, HeadSet],
        counts: Iterable[int] = COUNTS,
    ) -> Self:
        """`estimates`: (item, layer, head), as shares of the gap. `counts`: the sizes of the sets of best heads."""
        shape, n_heads = (estimates.shape[1], estimates.shape[2]), estimates[0].size
        mean = np.average(estimates, axis=0, weights=sample.weights * sample.chooses)
        order = np.argsort(-np.abs(mean).ravel(), kind="stable").tolist()
        sets = {("best", min(count, n_heads)): HeadSet.highest(estimates, count, sample) for count in counts}
        others = others | {"all": HeadSet.fixed(range(n_heads), shape, sample)}
        sets |= {(choice, len(chosen.heads)): chosen for choice, chosen in others.items()}
        return cls(shape, order, order[: max(n_exact, n_connected)], order[:n_connected], sets)

    @property
    def n_best(self) -> int:
        return min(BEST, len(self.order))

    @property
    def previous_word(self) -> HeadSet:
        return next(heads for (choice, _), heads in self.sets.items() if choice == "previous_word")


def mask_of(heads: Iterable[int], shape: tuple[int, int]) -> np.ndarray:
    """(1, layer, head)"""
    return np.isin(np.arange(shape[0] * shape[1]), list(heads)).reshape(1, *shape)
