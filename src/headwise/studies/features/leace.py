"""Erased: LEACE (Belrose et al. 2023), the least change after which no linear classifier can read a concept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from headwise.studies.features.directions import FEWEST_OF_A_VALUE, Opposition
from headwise.studies.features.words import MarkedWords, value_of

CUE_CLASSES = ("NOUN", "PROPN", "PRON", "DET", "ADJ")
"""The parts of speech to which an eraser is applied, and so those on which it is fitted."""
MOST_WORDS = 3000


@dataclass(frozen=True)
class Eraser:
    mean: np.ndarray
    reads: np.ndarray
    """(unit, rank), as is `writes`."""
    writes: np.ndarray

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return states - (states - self.mean) @ self.reads @ self.writes.T


def fit_erasers(states: np.ndarray, concepts: Sequence[np.ndarray]) -> list[Eraser]:
    """One for each concept (word, column), from states (word, unit). Erased, they have no covariance with it.

    This is LEACE (Belrose et al. 2023). With C for that covariance and Σ for the states' own, x becomes
    x − C (Cᵀ Σ⁻¹ C)⁺ Cᵀ Σ⁻¹ (x − mean).
    """
    n_words, n_units = states.shape
    mean = states.mean(0, dtype=np.float64)
    centred = states - mean
    covariance = centred.T @ centred / n_words
    # There may be fewer words than units. The concept is erased whatever Σ is, which only keeps the change small.
    variance, shrinkage = covariance.diagonal(), n_units / (n_units + n_words)
    covariance = (1 - shrinkage) * covariance + np.diag(shrinkage * variance + 1e-6 * variance.mean() + 1e-12)
    factor, erasers = linalg.cho_factor(covariance), []
    for concept in concepts:
        cross = centred.T @ (concept - concept.mean(0)) / n_words
        whitened = linalg.cho_solve(factor, cross)
        erasers.append(Eraser(mean, whitened @ np.linalg.pinv(cross.T @ whitened, 1e-8, hermitian=True), cross))
    return erasers


def concept_of(is_second: np.ndarray, word_classes: np.ndarray) -> np.ndarray:
    """(word, column): the value, centred within each part of speech, since each may carry it in its own direction."""
    columns = []
    for name in np.unique(word_classes):
        inside = word_classes == name
        if min(is_second[inside].sum(), (~is_second[inside]).sum()) >= FEWEST_OF_A_VALUE:
            columns.append(inside * (is_second - is_second[inside].mean()))
    return np.reshape(columns, (-1, len(is_second))).T


def erasers_of(marked: MarkedWords, opposition: Opposition, n_layers: int, seed: int) -> list[list[Eraser]]:
    """For each of the first layers, the feature's eraser and that of a random label.

    The random label is the feature's, shuffled within each part of speech, so that both erase as many dimensions.
    """
    chosen = marked.having(opposition.feature, opposition.values, CUE_CLASSES)[:MOST_WORDS]
    cells = [marked.words[index].cell for index in chosen]
    is_second = np.array([value_of(cell, opposition.feature) == opposition.second for cell in cells])
    word_classes, shuffled = np.array([cell.word_class for cell in cells]), is_second.copy()
    random = np.random.default_rng(seed)
    for name in np.unique(word_classes):
        shuffled[word_classes == name] = random.permutation(is_second[word_classes == name])
    concepts = [concept_of(label, word_classes) for label in (is_second, shuffled)]
    return [fit_erasers(layer[chosen], concepts) for layer in marked.states[:n_layers]]
