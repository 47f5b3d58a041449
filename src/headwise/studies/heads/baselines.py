"""Each relation's best head against its baselines, all chosen and scored on the same folds and resamples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from headwise.stats.bootstrap import Estimate
from headwise.stats.bootstrap_after_choice import Choice, Resamples, mean_of
from headwise.syntax.arcs import Arcs

SIDES = ("to the left", "to the right", "on either side")
_MOST_TAGS = 60


def sum_by_sentence(sentence: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (arc, candidate) to the sums as (sentence, candidate), each sentence's arcs, and the sentences."""
    order = np.argsort(sentence, kind="stable")
    sentences, starts, counts = np.unique(sentence[order], return_index=True, return_counts=True)
    return np.add.reduceat(values[order], starts, dtype=np.float32), counts, sentences


def accuracy(choices: Sequence[Choice]) -> Estimate:
    """Of each choice, in percent."""
    means = [choice.mean for choice in choices]
    return Estimate(
        100 * np.array([mean.value for mean in means]), 100 * np.column_stack([mean.draws for mean in means])
    )


def pooled_accuracy(choices: Sequence[Choice]) -> Estimate:
    """Over all their arcs together, in percent, as an array of one."""
    totals = reduce(add, (choice.totals for choice in choices))
    return mean_of(totals).map(lambda share: 100 * np.asarray(share)[..., None])


@dataclass(frozen=True)
class AgainstBaselines:
    arcs: Arcs
    resamples: Resamples
    offsets: list[Choice]
    """For each relation, its most common offset."""
    rules: list[Choice] | None
    """None without parts of speech."""
    rule_names: list[str]
    """The rule that is best on all the sentences."""

    @classmethod
    def of(cls, arcs: Arcs, tags: Sequence[str], seed: int) -> "AgainstBaselines":
        resamples, (names, guesses) = Resamples.of(arcs.n_items, seed), rule_predictions(arcs, tags)
        offsets = _choose(arcs, resamples, (arcs.position + arcs.baseline_offsets[arcs.relation])[:, None])
        if not names:
            return cls(arcs, resamples, offsets, None, [""] * len(offsets))
        best = [names[(guesses[rows] == arcs.governor[rows, None]).sum(0).argmax()] for rows in arcs.members]
        return cls(arcs, resamples, offsets, _choose(arcs, resamples, guesses), best)

    def choose(self, predictions: np.ndarray) -> list[Choice]:
        """For each relation, among the columns of (word, candidate)."""
        return _choose(self.arcs, self.resamples, predictions)


def _choose(arcs: Arcs, resamples: Resamples, predictions: np.ndarray) -> list[Choice]:
    return [
        resamples.choose(*sum_by_sentence(arcs.rank[rows], predictions[rows] == arcs.governor[rows, None]))
        for rows in arcs.members
    ]


def rule_predictions(arcs: Arcs, tags: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """A rule takes the nearest word with one part of speech, to the left, to the right or on either side.

    Gives each rule's name, and the guesses as (word, rule): a position, or 0 for none. Untagged text has no rules.
    """
    counts = Counter(tag for tag in tags if tag not in ("", "_"))
    kinds = sorted(counts, key=lambda tag: (-counts[tag], tag))[:_MOST_TAGS]
    entry, tagged = np.arange(len(arcs)), np.array(tags, dtype=object)
    guesses = np.zeros((len(arcs), len(kinds), len(SIDES)), np.min_scalar_type(arcs.position.max()))
    for index, tag in enumerate(kinds):
        # Words far outside the corpus stand in where there is none to the left, or to the right.
        places = np.concatenate([[-len(arcs)], np.flatnonzero(tagged == tag), [2 * len(arcs)]])
        back, ahead = (
            entry - places[np.searchsorted(places, entry) - 1],
            places[np.searchsorted(places, entry, "right")] - entry,
        )
        left = np.where(back < arcs.position, arcs.position - back, 0)
        right = np.where(arcs.position + ahead <= arcs.lengths[arcs.sentence], arcs.position + ahead, 0)
        either = np.where((left > 0) & ((back <= ahead) | (right == 0)), left, right)
        guesses[:, index] = np.column_stack([left, right, either])
    return [f"nearest {tag} {side}" for tag in kinds for side in SIDES], guesses.reshape(len(arcs), -1)
