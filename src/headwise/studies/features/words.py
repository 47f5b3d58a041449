"""The words from which a feature is learnt, with their states."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from headwise.agreement.words import FEATURES, ParadigmCell, Word


@dataclass(frozen=True)
class MarkedWords:
    """A treebank's words that have a value of some feature."""

    words: Sequence[Word]
    states: np.ndarray
    """(layer, word, unit): each word's is the mean of its pieces'."""
    is_apart: np.ndarray
    """For each word, whether its sentence is none of those that are steered."""

    def having(self, feature: str, values: Sequence[str], word_classes: Sequence[str]) -> np.ndarray:
        """The indices of the words, outside the steered sentences, that have one of the values."""
        fits = [word.cell.word_class in word_classes and value_of(word.cell, feature) in values for word in self.words]
        return np.flatnonzero(np.array(fits, dtype=bool) & self.is_apart)


def value_of(cell: ParadigmCell, feature: str) -> str:
    """Empty where the feature is not marked, or has several values at once."""
    values = cell.values(feature)
    return next(iter(values)) if len(values) == 1 else ""


def strata_of(cells: Sequence[ParadigmCell], values: Sequence[str], feature: str) -> list[Hashable]:
    """For each word, its values of the other features, which a direction holds constant.

    A feature that one of the `values` mostly lacks cannot be held constant: German plurals may have no gender.
    """
    counts = Counter(values)
    others = []
    for other in FEATURES:
        marked = Counter(value for cell, value in zip(cells, values, strict=True) if cell.values(other))
        if other != feature and all(2 * marked[value] > count for value, count in counts.items()):
            others.append(other)
    return [tuple(cell.values(other) for other in others) for cell in cells]


def by_word_class(words: Sequence[Word], feature: str) -> dict[str, list[int]]:
    """The indices of the words that have a lemma and one value of the feature."""
    found = defaultdict(list)
    for index, word in enumerate(words):
        if word.lemma and value_of(word.cell, feature):
            found[word.cell.word_class].append(index)
    return dict(found)
