"""A feature's direction: the difference between the mean states of two of its values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headwise.agreement.words import Word
from headwise.stats.bootstrap import ratio
from headwise.stats.items import Items
from headwise.studies.features.words import MarkedWords, strata_of, value_of

FEWEST_OF_A_VALUE = 5
CONTROLLERS = ("NOUN", "PRON")
"""A direction is learnt from the first of these that has both values. Nouns have only one person."""


class Opposition(NamedTuple):
    """Two values of a feature. Its direction leads from the first to the second."""

    feature: str
    first: str
    second: str

    @property
    def values(self) -> tuple[str, str]:
        return self.first, self.second


USUAL = {
    "Number": Opposition("Number", "Sing", "Plur"),
    "Gender": Opposition("Gender", "Masc", "Fem"),
    "Case": Opposition("Case", "Nom", "Acc"),
    "Person": Opposition("Person", "3", "1"),
}
"""These are taken where they have enough pairs, so that languages can be compared."""


def opposition_of(feature: str, one: str, other: str) -> Opposition:
    usual = USUAL[feature]
    first, second = sorted((one, other), key=lambda value: (value != usual.first, value == usual.second, value))
    return Opposition(feature, first, second)


@dataclass(frozen=True)
class Direction:
    vectors: np.ndarray
    """(layer, unit)"""
    learnt_from: str
    """A part of speech, or the construction at whose target it was learnt."""
    n_words: int
    reliability: np.ndarray
    """For each layer, the cosine that it is expected to have with a direction from as many other lemmas."""


def difference_of_means(states: np.ndarray, is_second: np.ndarray, strata: Sequence[Hashable]) -> np.ndarray | None:
    """From states (layer, word, unit) to (layer, unit). None if too few words can be compared.

    The difference is taken within each stratum, so that it holds nothing of a feature that merely goes with this one.
    The strata are averaged by their precision, n₁ n₂ / (n₁ + n₂).
    """
    members = defaultdict(list)
    for index, stratum in enumerate(strata):
        members[stratum].append(index)
    weights, total = np.zeros(len(is_second)), 0.0
    for indices in members.values():
        second = is_second[indices]
        n_first, n_second = (~second).sum(), second.sum()
        if n_first and n_second:
            precision = n_first * n_second / len(indices)
            weights[indices] = precision * np.where(second, 1 / n_second, -1 / n_first)
            total += precision
    if total < FEWEST_OF_A_VALUE / 2:
        return None
    return np.stack([weights / total @ layer for layer in states]).astype(np.float32)


def cosine(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Along the last axis. NaN for a vector of no length."""
    return ratio((one * other).sum(-1), np.linalg.norm(one, axis=-1) * np.linalg.norm(other, axis=-1))


def as_long_as(vectors: np.ndarray, model: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors * np.nan_to_num(ratio(np.linalg.norm(model, axis=-1, keepdims=True), lengths))


def in_the_controllers_cases(
    states: np.ndarray, is_second: np.ndarray, strata: Sequence[Hashable], cases: np.ndarray, wanted: Sequence[str]
) -> np.ndarray | None:
    """The mean of each case's direction, weighted as the cases occur in `wanted`. Without any, that of all words.

    One ending may show both number and case. In Russian the genitive singular often looks like the nominative plural,
    so the direction from all nouns does almost nothing to a subject.
    """
    weights, by_case = [], []
    for case, count in sorted(Counter(wanted).items()):
        inside = np.flatnonzero(cases == case)
        vectors = difference_of_means(
            states[:, inside], is_second[inside], [strata[index] for index in inside.tolist()]
        )
        if vectors is not None:
            weights.append(count)
            by_case.append(vectors)
    if not by_case:
        return difference_of_means(states, is_second, strata)
    return np.average(by_case, axis=0, weights=weights).astype(np.float32)


def learn_direction(
    states: np.ndarray,
    words: Sequence[Word],
    values: Sequence[str],
    opposition: Opposition,
    learnt_from: str,
    controllers: Sequence[Word] = (),
) -> Direction | None:
    """Each word has a state and one of the two `values`. `controllers`: those to which it will be applied."""
    is_second = np.array([value == opposition.second for value in values], dtype=bool)
    strata = strata_of([word.cell for word in words], values, opposition.feature)
    cases = np.array([value_of(word.cell, "Case") for word in words], dtype=str)
    wanted = [value_of(word.cell, "Case") for word in controllers if opposition.feature != "Case"]

    def learnt(part: np.ndarray) -> np.ndarray | None:
        own_strata = [strata[index] for index in part.tolist()]
        return in_the_controllers_cases(states[:, part], is_second[part], own_strata, cases[part], wanted)

    if (vectors := learnt(np.arange(len(words)))) is None:
        return None
    half = Items.of(word.lemma for word in words).folds_by_key(2, 0)
    one, other = learnt(np.flatnonzero(half == 0)), learnt(np.flatnonzero(half == 1))
    of_halves = np.full(len(vectors), np.nan) if one is None or other is None else cosine(one, other).clip(min=0)
    spearman_brown = 2 * of_halves / (1 + of_halves)
    return Direction(vectors, learnt_from, len(words), spearman_brown)


def direction_of(
    marked: MarkedWords,
    opposition: Opposition,
    word_classes: Sequence[str] = CONTROLLERS,
    controllers: Sequence[Word] = (),
) -> Direction | None:
    for word_class in word_classes:
        chosen = marked.having(opposition.feature, opposition.values, [word_class])
        words = [marked.words[index] for index in chosen]
        values = [value_of(word.cell, opposition.feature) for word in words]
        if direction := learn_direction(marked.states[:, chosen], words, values, opposition, word_class, controllers):
            return direction
    return None


def commonest_opposition(marked: MarkedWords, feature: str) -> Opposition | None:
    """For a feature that gives no pairs, whose direction can still be a control, or be applied in other languages."""
    counts = Counter(value_of(word.cell, feature) for word in marked.words if word.cell.word_class in CONTROLLERS)
    values = [value for value, _ in counts.most_common() if value]
    if all(counts[value] >= FEWEST_OF_A_VALUE for value in USUAL[feature].values):
        return USUAL[feature]
    return opposition_of(feature, *values[:2]) if len(values) > 1 else None
