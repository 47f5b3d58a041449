"""The patching effect, with an interval that resamples the items, or is Fieller's where they are few."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from headwise.stats import ENOUGH_SENTENCES, LEVEL
from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.items import Items
from headwise.stats.small_samples import Tested, ratio_of_means, verdicts_over_items
from headwise.stats.verdicts import judged


def patching_effect(change: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Σ (LD patched − LD in the other context) / Σ (LD in the context − LD in the other context) (Wang et al. 2023).

    LD is the logit difference, and `change` and `gap` are the two sums over the items. So 0 is no effect, and 1 means
    that the patch restores all of the model's preference.
    """
    return ratio(change, gap)


@dataclass(frozen=True)
class TestedShares:
    """What stands for an `Estimate` where there is a test across the items."""

    tests: Sequence[Tested]

    def columns(self, name: str, prefix: str = "") -> dict[str, np.ndarray]:
        value, low, high, p = np.reshape(self.tests, (-1, len(Tested._fields))).T
        return {name: value, f"{prefix}low": low, f"{prefix}high": high, f"{prefix}p": p}


class Shares:
    """From the scored rows of the table `contrasts`."""

    def __init__(self, scored: pd.DataFrame, seed: int) -> None:
        self._items, self._seed = Items.of(scored["key"]), seed
        self._gap, self._weight = scored["gap"].to_numpy(), scored["weight"].to_numpy()
        self._value = scored["value"].to_numpy()
        # Under mean patching the items share their means, so a t-test across them would not hold.
        self._can_test = not self._value.any()

    def effects(self, changes: Iterable[np.ndarray], among: np.ndarray | bool = True) -> Estimate | TestedShares:
        """`changes`: (condition, item)."""
        if not self._can_test:
            return self.of_gap(self._with_noise(changes, among), among)
        changes = list(changes)
        tested = self._tested(changes, self._gap, among)
        if self.sentences(among) < ENOUGH_SENTENCES:
            return tested
        # The verdict stays with the test, since resampling allows too little for a skew.
        resampled = zip(tested.tests, *self.of_gap(changes, among).interval, strict=True)
        return TestedShares([test._replace(low=low, high=high) for test, low, high in resampled])

    def beyond(self, changes: Iterable[np.ndarray], control: Estimate, among: np.ndarray | bool) -> Estimate:
        """Under mean patching: the effects, less those of the items' own value.

        The items' distances from their own value's mean cancel in the control, but not in the effect. Resampling both
        together would hide that noise, so the control is held fixed.
        """
        return self.of_gap(self._with_noise(changes, among), among).map(lambda effects: effects - control.value)

    def of_gap(self, changes: Iterable[np.ndarray], among: np.ndarray | bool = True) -> Estimate:
        """Each resample has its own gap."""
        sums = self._sums([*changes, self._gap], among)
        return sums.map(lambda totals: patching_effect(change=totals[..., :-1], gap=totals[..., -1:]))

    def mean_gap(self) -> Estimate | TestedShares:
        ones = np.ones(len(self._gap))
        if self._can_test and self.sentences() < ENOUGH_SENTENCES:
            return self._tested([self._gap], ones, True)
        return self._sums([self._gap, ones], True).map(lambda totals: ratio(totals[..., :1], totals[..., 1:]))

    def sentences(self, among: np.ndarray | bool = True) -> int:
        """The independent units behind an effect."""
        among = np.broadcast_to(among, self._value.shape)
        counts = [self._items.count_among(among & (self._value == value)) for value in np.unique(self._value)]
        return min(int(effective_sentences(counts)), self._items.count_among(among))

    def _with_noise(self, changes: Iterable[np.ndarray], among: np.ndarray | bool) -> list[np.ndarray]:
        return [with_noise_of_means(change, self._value, among) for change in changes]

    def _tested(self, changes: Iterable[np.ndarray], whole: np.ndarray, among: np.ndarray | bool) -> TestedShares:
        kept = np.broadcast_to(among, whole.shape)
        item = np.unique(self._items.numbers[kept], return_inverse=True)[1]
        wholes = np.bincount(item, whole[kept])
        return TestedShares([ratio_of_means(np.bincount(item, change[kept]), wholes) for change in changes])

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


def judged_shares(table: pd.DataFrame, value: str, sentences: ArrayLike, prefix: str = "") -> pd.DataFrame:
    """The table with `{prefix}verdict`. Its rows are one family, and have a `p` if they were tested across items."""
    if f"{prefix}p" not in table:
        return judged(table, value, sentences, prefix, digits=2)
    low, high, p = (table[prefix + name] for name in ("low", "high", "p"))
    return table.assign(**{f"{prefix}verdict": verdicts_over_items(low, high, p, sentences)})
