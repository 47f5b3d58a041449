"""A score that follows a choice, such as that of the best head, varies with the choice too.

So each resample of the sentences makes the choice anew, and scores it on the sentences that it left out
(Tsamardinos et al. 2018). The value itself is cross-validated over ten folds.
"""

from dataclasses import dataclass

import numpy as np

from headwise.stats.bootstrap import Estimate, ratio, resample_counts

FOLDS = 10
_CELLS = 1 << 22
"""Resamples × candidates that are compared at once."""


def assign_folds(n: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(n) % FOLDS


@dataclass(frozen=True)
class Choice:
    totals: Estimate
    """Its last axis is (the chosen candidates' score, the items scored). Totals of several choices add up."""
    candidates: np.ndarray
    """The one that each resample chose."""

    @property
    def mean(self) -> Estimate:
        return mean_of(self.totals)


def mean_of(totals: Estimate) -> Estimate:
    return totals.map(lambda both: ratio(both[..., 0], both[..., 1]))


@dataclass(frozen=True)
class Resamples:
    """Estimates that are made with the same resamples are paired."""

    fold: np.ndarray
    """Each sentence's."""
    times: np.ndarray
    """(resample, sentence): how often it is drawn."""

    @classmethod
    def of(cls, n_sentences: int, seed: int) -> "Resamples":
        return cls(assign_folds(n_sentences, seed), resample_counts(n_sentences, seed))

    def choose(self, scores: np.ndarray, counts: np.ndarray, sentences: np.ndarray) -> Choice:
        """The candidate with the highest total; of equals, the first. With one candidate it scores a fixed baseline.

        scores: (row, candidate), whole numbers summed over a sentence's items. counts: each row's items.
        sentences: each row's sentence.
        """
        scores, fold, times = scores.astype(np.float32), self.fold[sentences], self.times[:, sentences]
        in_folds = (fold == np.arange(FOLDS)[:, None]).astype(np.float32) @ scores
        held_out = in_folds[np.arange(FOLDS), (in_folds.sum(0) - in_folds).argmax(1)].sum(dtype=np.float64)
        blocks = np.array_split(times, -(-len(times) * max(scores.shape) // _CELLS) or 1)
        chosen = np.concatenate([(block.astype(np.float32) @ scores).argmax(1) for block in blocks])
        left_out = times == 0
        draws = np.column_stack([(scores.T[chosen] * left_out).sum(1), left_out @ counts])
        return Choice(Estimate(np.array([held_out, counts.sum()]), draws.astype(np.float64)), chosen)
