"""Main effects and interactions. Each item gives one number for each, and their mean is tested across the items."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd

from headwise.corpora.stimuli.stimulus import Stimulus, Suite
from headwise.stats.small_samples import means_allowing_for_skew, verdicts_over_items

ALL_PAIRS_UP_TO = 6
"""Of a factor with more levels, each is compared with the first only."""
_VAGUE_LEVEL = re.compile(r"yes|no|true|false|[-+−]?[0-9.]*", re.IGNORECASE)

Conditions = Mapping[str, Mapping[str, str]]
"""Each condition's level of each factor."""


@dataclass(frozen=True)
class Effect:
    """A difference between two levels of a factor or, for several factors, a difference of such differences."""

    levels: Mapping[str, tuple[str, str]]
    """For each of its factors: the level that is subtracted, and the one that it is subtracted from."""
    weights: Mapping[str, float]
    """Of the conditions. They add up to 0."""
    within: str
    """The levels of the other factors that it is averaged over. Empty if those are all that the design has."""
    vague: frozenset[str] = frozenset()
    """The factors whose levels, such as yes and no, do not say which factor they are of."""

    @property
    def name(self) -> str:
        return ":".join(self.levels)

    @property
    def contrast(self) -> str:
        differences = [" − ".join(reversed(self.labels(factor))) for factor in self.levels]
        return differences[0] if len(differences) == 1 else " × ".join(f"({each})" for each in differences)

    def labels(self, factor: str) -> list[str]:
        """Of its two levels."""
        return [f"{factor}={level}" if factor in self.vague else level for level in self.levels[factor]]

    def of(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """From each condition's values. Where the conditions cancel, it is 0 and not a trace of rounding."""
        return np.round(sum(weight * values[condition] for condition, weight in self.weights.items()), 10) + 0.0


def effects_of(conditions: Conditions) -> list[Effect]:
    """All that the design allows: main effects first. A level is subtracted from those that come later in the file."""
    factors = list(next(iter(conditions.values())))
    pairs = {factor: _pairs([levels[factor] for levels in conditions.values()]) for factor in factors}
    effects, vague = [], vague_factors(conditions)
    for order in range(1, len(factors) + 1):
        for chosen in combinations(factors, order) if 2**order <= len(conditions) else ():
            for levels in product(*(pairs[factor] for factor in chosen)):
                if effect := _effect(conditions, dict(zip(chosen, levels, strict=True))):
                    effects.append(replace(effect, vague=vague))
    return effects


def vague_factors(conditions: Conditions) -> frozenset[str]:
    levels = {(factor, level) for own in conditions.values() for factor, level in own.items()}
    uses = Counter(level for _, level in levels)
    return frozenset(factor for factor, level in levels if uses[level] > 1 or _VAGUE_LEVEL.fullmatch(level))


def _pairs(levels: Sequence[str]) -> list[tuple[str, str]]:
    first, *later = distinct = list(dict.fromkeys(levels))
    return list(combinations(distinct, 2)) if len(distinct) <= ALL_PAIRS_UP_TO else [(first, each) for each in later]


def _effect(conditions: Conditions, levels: Mapping[str, tuple[str, str]]) -> Effect | None:
    """It is averaged over those levels of the other factors at which the design has all the cells that it compares."""
    signs: dict[tuple[str, ...], dict[str, int]] = {}
    for condition, own in conditions.items():
        others = tuple(level for factor, level in own.items() if factor not in levels)
        cells = signs.setdefault(others, {})
        if all(own[factor] in pair for factor, pair in levels.items()):
            cells[condition] = prod(1 if own[factor] == later else -1 for factor, (_, later) in levels.items())
    whole = {others: cells for others, cells in signs.items() if len(cells) == 2 ** len(levels)}
    if not whole:
        return None
    weights = {condition: sign / len(whole) for cells in whole.values() for condition, sign in cells.items()}
    within = "" if len(whole) == len(signs) else ", ".join("_".join(others) for others in whole)
    return Effect(levels, weights, within)


def across_items(values: np.ndarray, keys: Sequence[str]) -> pd.DataFrame:
    """For each column of (item, column): the mean, its interval, `p`, and the `count` of independent items.

    Items with one key have shown the model the same words so far. They count as one: each such group stands in the
    test with its whole deviation from the mean, which gives the standard error for clustered data.
    """
    group, distinct = pd.factorize(np.asarray(keys), sort=True)
    mean = values.mean(axis=0)
    deviations = np.zeros((len(distinct), values.shape[1]))
    np.add.at(deviations, group, values - mean)
    tested = means_allowing_for_skew(mean + deviations * len(distinct) / len(values))
    return tested.assign(value=mean, count=len(distinct))


def with_verdicts(family: pd.DataFrame, digits: int = 2) -> pd.DataFrame:
    return family.assign(
        verdict=verdicts_over_items(family["low"], family["high"], family["p"], family["count"], digits=digits)
    )


def confound_of(effect: Effect, suite: Suite, region: str, *, causal: bool) -> str:
    """The least that a model would have to see to show this effect.

    `words`: the region's own words differ, so their frequency or length may be enough. `neighbours`: those cancel out,
    but not together with the word before them, or in a masked model the words on both sides. `none`: these cancel too.
    """
    by_words: Counter[object] = Counter()
    by_neighbours: Counter[object] = Counter()
    for versions in suite.items.values():
        for condition, weight in effect.weights.items():
            stimulus, sign = versions[condition], 1 if weight > 0 else -1
            text = stimulus.region(region).text
            by_words[text] += sign
            by_neighbours[text, *_neighbours(stimulus, region, causal=causal)] += sign
    if any(by_words.values()):
        return "words"
    return "neighbours" if any(by_neighbours.values()) else "none"


def _neighbours(stimulus: Stimulus, name: str, *, causal: bool) -> Iterator[str]:
    """A region's border also counts as a word's, for scripts without spaces."""
    region = stimulus.region(name)
    if not region.text:
        return
    before = [other.start for other in stimulus.regions if other.text and other.end <= region.start]
    yield from stimulus.text[max(before, default=0) : region.start].split()[-1:]
    if not causal:
        after = [other.end for other in stimulus.regions if other.text and other.start >= region.end]
        yield from stimulus.text[region.end : min(after, default=None)].split()[:1]
