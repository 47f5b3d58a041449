"""What an edit does to the model's choice between the two forms of a minimal pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.items import Items

if TYPE_CHECKING:
    from headwise.studies.features.pairs import AskedPair

EditName = tuple[str, int]
"""The kind of edit, and its layer."""


def logit_difference(log_probabilities: np.ndarray) -> np.ndarray:
    return log_probabilities[:, 0] - log_probabilities[:, 1]


@dataclass(frozen=True)
class PairScores:
    """Its estimates share their resamples of the sentences, so their differences are paired."""

    pairs: "Sequence[AskedPair]"
    before: np.ndarray
    """(pair, good or bad form): the log-probabilities without an edit."""
    after: Mapping[EditName, np.ndarray]
    """The same after each edit."""
    seed: int

    @cached_property
    def items(self) -> Items:
        return Items.of(pair.key for pair in self.pairs)

    def effect(self, edit: EditName) -> Estimate:
        """The fall in the logit difference, over twice its mean. 1 reverses the preference, and 0.5 removes it."""
        before = logit_difference(self.before)
        return self._ratio(before - logit_difference(self.after[edit]), 2 * before)

    def flipped(self, edit: EditName) -> float:
        """Of the pairs that the model had right, the percentage in which it now prefers the bad form."""
        was_right = logit_difference(self.before) > 0
        return 100 * float(ratio((logit_difference(self.after[edit])[was_right] < 0).sum(), was_right.sum()))

    def accuracy(self, edit: EditName | None = None) -> Estimate:
        is_right = logit_difference(self.before if edit is None else self.after[edit]) > 0
        return self._ratio(100.0 * is_right, np.ones(len(is_right)))

    def prefers_the_right_form(self) -> bool:
        """Otherwise an effect is a ratio to nothing. Both values are equally many, so a bias to one earns nothing."""
        low, _ = self._ratio(logit_difference(self.before), np.ones(len(self.pairs))).interval
        return bool(low > 1e-3)

    def strongest(self, kind: str, layers: Sequence[int]) -> int:
        return max(layers, key=lambda layer: float(self.effect((kind, layer)).value))

    def only(self, constructions: Sequence[str]) -> "PairScores":
        kept = np.flatnonzero([pair.construction in constructions for pair in self.pairs])
        after = {edit: scores[kept] for edit, scores in self.after.items()}
        return replace(
            self, pairs=[self.pairs[index] for index in kept.tolist()], before=self.before[kept], after=after
        )

    def _ratio(self, numerators: np.ndarray, denominators: np.ndarray) -> Estimate:
        sums = self.items.resampled_sums(np.column_stack([numerators, denominators]), self.seed)
        return sums.map(lambda both: ratio(both[..., 0], both[..., 1]))
