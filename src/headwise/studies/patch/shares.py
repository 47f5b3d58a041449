"""The patching effect, with an interval that resamples the items."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from headwise.stats import LEVEL
from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.items import Items


def patching_effect(change: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Σ (LD patched − LD in the other context) / Σ (LD in the context − LD in the other context) (Wang et al. 2023).

    LD is the logit difference, and `change` and `gap` are the two sums over the items. So 0 is no effect, and 1 means
    that the patch restores all of the model's preference.
    """
    return ratio(change, gap)


class Shares:
    """From the scored rows of the table `contrasts`."""

    def __init__(self, scored: pd.DataFrame, seed: int) -> None:
        self._items, self._seed = Items.of(scored["key"]), seed
        self._gap, self._weight = scored["gap"].to_numpy(), scored["weight"].to_numpy()
        self._value = scored["value"].to_numpy()

    def effects(self, changes: Iterable[np.ndarray], among: np.ndarray | bool = True) -> Estimate:
        """`changes`: (condition, item). Each resample has its own gap."""
        return self.of_gap((with_noise_of_means(change, self._value, among) for change in changes), among)

    def of_gap(self, changes: Iterable[np.ndarray], among: np.ndarray | bool = True) -> Estimate:
        sums = self._sums([*changes, self._gap], among)
        return sums.map(lambda totals: patching_effect(change=totals[..., :-1], gap=totals[..., -1:]))

    def mean_gap(self) -> Estimate:
        sums = self._sums([self._gap, np.ones(len(self._gap))], True)
        return sums.map(lambda totals: ratio(totals[..., :1], totals[..., 1:]))

    def sentences(self, among: np.ndarray | bool = True) -> int:
        """The independent units behind an effect."""
        among = np.broadcast_to(among, self._value.shape)
        counts = [self._items.count_among(among & (self._value == value)) for value in np.unique(self._value)]
        return min(int(effective_sentences(counts)), self._items.count_among(among))

    def _sums(self, columns: Sequence[np.ndarray], among: np.ndarray | bool) -> Estimate:
        return self._items.resampled_sums(np.column_stack(columns) * (self._weight * among)[:, None], self._seed)


def with_noise_of_means(change: np.ndarray, value: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
    """Each item's change, with its distance from the mean of its value doubled. The sum stays as it is.

    Under mean patching an item bears on the effect twice: it is patched, and it is part of the mean that is patched
    into the items of the other value. Resampling sees only the first, and would give half the true interval.
    """
    widened = change.copy()
    for each in set(value) - {""}:
        own = (value == each) & among
        if (n := own.sum()) > 1:
            # A rare value has half of the weight, so its few items get the wider reach of Student's t.
            for_few = special.stdtrit(n - 1, 1 - LEVEL / 2) / special.ndtri(1 - LEVEL / 2) * np.sqrt(n / (n - 1))
            widened[own] = change[own].mean() + 2 * for_few * (change[own] - change[own].mean())
    return widened


def effective_sentences(counts: Sequence[int]) -> float:
    """Groups that weigh equally are worth fewer sentences than they have, unless they are equally large (Kish 1965)."""
    return round(len(counts) ** 2 / sum(1 / count for count in counts), 6) if all(counts) else 0
