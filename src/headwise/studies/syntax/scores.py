"""Each head's accuracy for each relation, and the best heads against the offset baseline."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.views import DIRECTIONS

FOLDS = 10
_CHUNK = 4096


def count_hits(predictions: np.ndarray, arcs: Arcs, entries: np.ndarray) -> np.ndarray:
    """How many of these arcs each head finds. predictions: (word, …). Returns (…)."""
    hits = np.zeros(predictions.shape[1:], dtype=np.int64)
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        gold = arcs.governor[chunk].astype(predictions.dtype).reshape(-1, *[1] * hits.ndim)
        hits += (predictions[chunk] == gold).sum(0, dtype=np.uint16)
    return hits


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

    @classmethod
    def of(cls, arcs: Arcs, signals: tuple[str, ...], predictions: np.ndarray, seed: int) -> "Scores":
        fold = np.random.default_rng(seed).permutation(len(arcs.starts))[arcs.rank] % FOLDS
        flat = predictions.reshape(*predictions.shape[:3], -1)
        hits = [[count_hits(flat, arcs, rows[fold[rows] == f]) for rows in arcs.members] for f in range(FOLDS)]
        return cls(arcs, signals, predictions, fold, np.array(hits))

    def of_view(self, signal: str, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Predictions (word, head) and hits (fold, relation, head) in one signal and direction."""
        s, d = self.signals.index(signal), DIRECTIONS.index(direction)
        return self.predictions.reshape(*self.predictions.shape[:3], -1)[:, s, d], self.hits[:, :, s, d]

    def best(self, signal: str, direction: str) -> tuple[np.ndarray, np.ndarray]:
        """Each relation's best head (the first of equals), and for each word that head's prediction."""
        predictions, hits = self.of_view(signal, direction)
        best = hits.sum(0).argmax(-1)
        return best, predictions[np.arange(len(self.arcs)), best[self.arcs.relation]].astype(np.int64)

    def held_out(self, signal: str, direction: str) -> np.ndarray:
        """For each word, the prediction of the head that is best on the other folds."""
        predictions, hits = self.of_view(signal, direction)
        chosen = (hits.sum(0) - hits).argmax(-1)
        return predictions[np.arange(len(self.arcs)), chosen[self.fold, self.arcs.relation]]

    def layer_and_head(self, number: np.ndarray) -> dict[str, np.ndarray]:
        layer, head = np.divmod(number, self.predictions.shape[-1])
        return {"layer": layer + 1, "head": head + 1}


def head_scores(scores: Scores) -> pd.DataFrame:
    """Every knowledge map, a row for each cell."""
    layers, heads = scores.predictions.shape[-2:]
    cells = pd.MultiIndex.from_product(
        [scores.signals, DIRECTIONS, scores.arcs.relations, range(1, layers + 1), range(1, heads + 1)],
        names=["signal", "direction", "relation", "layer", "head"],
    )
    correct = scores.hits.sum(0).transpose(1, 2, 0, 3)
    count = np.broadcast_to(scores.arcs.counts[:, None], correct.shape).ravel()
    table = cells.to_frame(index=False).assign(correct=correct.ravel(), count=count)
    return table.assign(accuracy=100 * table["correct"] / count)


def best_heads(scores: Scores, *, causal: bool, seed: int) -> pd.DataFrame:
    arcs = scores.arcs
    baseline = arcs.mean_by_relation(100.0 * (arcs.offset == arcs.baseline_offsets[arcs.relation]), seed)
    governor_first = arcs.count_by_relation(arcs.offset < 0) / arcs.counts
    # A decoder looks only backwards: the word that attends has to be the later of the two.
    ceiling = {"to_governor": 100 * governor_first, "from_governor": 100 * (1 - governor_first)}
    views = []
    for signal in scores.signals:
        for direction in DIRECTIONS:
            best, predicted = scores.best(signal, direction)
            held_out = arcs.mean_by_relation(100.0 * (scores.held_out(signal, direction) == arcs.governor), seed)
            columns = {
                "signal": signal,
                "direction": direction,
                "relation": arcs.relations,
                "count": arcs.counts,
                **scores.layer_and_head(best),
                **arcs.mean_by_relation(100.0 * (predicted == arcs.governor), seed).columns("accuracy"),
                "held_out_accuracy": held_out.value,
                "offset": arcs.baseline_offsets,
                "offset_accuracy": baseline.value,
                **(held_out - baseline).columns("gain", "gain_"),
                "ceiling": ceiling[direction] if causal else 100.0,
            }
            views.append(pd.DataFrame(columns))
    return pd.concat(views, ignore_index=True)


def signal_differences(scores: Scores, seed: int) -> pd.DataFrame:
    """The best head's accuracy by norm less the best head's by attention, on the same arcs."""
    arcs, tables = scores.arcs, []
    for direction in DIRECTIONS:
        norm, attention = (
            100.0 * (scores.best(signal, direction)[1] == arcs.governor) for signal in ("norm", "attention")
        )
        gap = arcs.mean_by_relation(norm - attention, seed)
        tables.append(pd.DataFrame({"direction": direction, "relation": arcs.relations, **gap.columns("difference")}))
    return pd.concat(tables, ignore_index=True)
