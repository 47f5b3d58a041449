"""Each head's accuracy for each relation, and the heads in the order of that accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headwise.stats.bootstrap_after_choice import FOLDS, assign_folds
from headwise.syntax.arcs import Arcs
from headwise.syntax.views import DIRECTIONS, directions_in

_CHUNK = 4096


def count_hits(predictions: np.ndarray, arcs: Arcs, entries: np.ndarray) -> np.ndarray:
    """How many of these arcs each head finds. predictions: (word, …). Returns (…)."""
    hits = np.zeros(predictions.shape[1:], dtype=np.int64)
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        gold = arcs.governor[chunk].astype(predictions.dtype).reshape(-1, *[1] * hits.ndim)
        hits += (predictions[chunk] == gold).sum(0, dtype=np.uint16)
    return hits


def best_first(hits: np.ndarray) -> np.ndarray:
    """The heads along the last axis, by their hits. Of equals, the first in the model comes first."""
    return np.argsort(-hits, kind="stable")


@dataclass(frozen=True)
class Ranking:
    direction: str
    order: np.ndarray
    """Heads, numbered through the layers from 0, the best first."""
    accuracy: np.ndarray


@dataclass(frozen=True)
class Scores:
    """Heads are numbered through the layers from 0: layer × heads in a layer + head."""

    arcs: Arcs
    signals: tuple[str, ...]
    predictions: np.ndarray
    """(word, signal, direction, layer, head)"""
    fold: np.ndarray
    """Each word's."""
    hits: np.ndarray
    """(fold, relation, signal, direction, head)"""
    layers: Sequence[int]
    """The number of each layer in `predictions`."""

    @classmethod
    def of(
        cls, arcs: Arcs, signals: tuple[str, ...], layers: Sequence[int], predictions: np.ndarray, seed: int
    ) -> "Scores":
        fold = assign_folds(arcs.n_items, seed)[arcs.rank]
        flat = predictions.reshape(*predictions.shape[:3], -1)
        hits = [[count_hits(flat, arcs, rows[fold[rows] == f]) for rows in arcs.members] for f in range(FOLDS)]
        return cls(arcs, signals, predictions, fold, np.array(hits), layers)

    def of_view(self, signal: str, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Predictions (word, head) and hits (fold, relation, head) in one signal and direction.

        With `best`, every head stands twice: all of them in the first direction, and then in the second.
        """
        s, d = self.signals.index(signal), slice(None) if direction == "best" else DIRECTIONS.index(direction)
        return self.predictions[:, s, d].reshape(len(self.arcs), -1), self.hits[:, :, s, d].reshape(
            *self.hits.shape[:2], -1
        )

    def ranking(self, relation: str, signal: str, direction: str) -> Ranking:
        """With `best`, in the direction that has the best head."""
        index = self.arcs.relations.index(relation)
        hits = {way: self.of_view(signal, way)[1][:, index].sum(0) for way in directions_in(direction)}
        way = max(hits, key=lambda name: hits[name].max())
        order = best_first(hits[way])
        return Ranking(way, order, 100 * hits[way][order] / self.arcs.counts[index])

    def best(self, signal: str, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Each relation's best head (the first of equals), and for each word that head's prediction."""
        predictions, hits = self.of_view(signal, direction)
        best = best_first(hits.sum(0))[..., 0]
        return best, predictions[np.arange(len(self.arcs)), best[self.arcs.relation]].astype(np.int64)

    def held_out(self, signal: str, direction: str) -> np.ndarray:
        """For each word, the prediction of the head that is best on the other folds."""
        predictions, hits = self.of_view(signal, direction)
        chosen = best_first(hits.sum(0) - hits)[..., 0]
        return predictions[np.arange(len(self.arcs)), chosen[self.fold, self.arcs.relation]]

    def layer_and_head(self, number: np.ndarray) -> dict[str, np.ndarray]:
        layer, head = np.divmod(number % self.hits.shape[-1], self.predictions.shape[-1])
        return {"layer": np.asarray(self.layers)[layer], "head": head + 1}

    def direction_of(self, number: np.ndarray, direction: str) -> np.ndarray:
        """Of heads that are numbered as in `of_view`."""
        return np.array(directions_in(direction), dtype=object)[number // self.hits.shape[-1]]


def layer_and_head(index: int, layers: Sequence[int], heads: int) -> tuple[int, int]:
    """The name of a head that is counted from 0 through the `layers` that have attention."""
    return layers[index // heads], index % heads + 1
