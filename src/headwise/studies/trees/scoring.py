"""What trained probes make of each sentence, and the five measures over a treebank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch

from headwise.studies.trees.decoding import Undirected, finds_root, labelled_trees
from headwise.studies.trees.measures import CHOSEN_BY, METRICS, OF_DISTANCES
from headwise.studies.trees.probes import KINDS, StructuralProbe
from headwise.studies.trees.sentences import Gold, StoredSentence, batches
from headwise.studies.trees.training import Training


@dataclass(frozen=True)
class DecodedSentence:
    """One sentence, by every layer."""

    undirected: Undirected
    sums: np.ndarray
    """(metric, layer): the arcs, roots or words that are right, and the correlation. NaN where a probe is lacking."""
    governors: np.ndarray | None = None
    """(layer, word), as is `relations`."""
    relations: np.ndarray | None = None

    @classmethod
    def of_distances(cls, gold: Gold, distances: np.ndarray) -> Self:
        undirected, sums = Undirected.of(gold, distances), np.full((len(METRICS), len(distances)), np.nan)
        sums[METRICS.index("uuas")], sums[METRICS.index("spearman")] = undirected.found.sum(1), undirected.spearman
        return cls(undirected, sums)

    @classmethod
    def of(
        cls, gold: Gold, distances: np.ndarray, depths: np.ndarray, log_probs: np.ndarray, names: Sequence[str]
    ) -> Self:
        decoded, (governors, indices) = cls.of_distances(gold, distances), labelled_trees(distances, log_probs)
        relations, attached = np.array(names, dtype=object)[indices], governors == gold.governors
        sums = {
            "root": finds_root(gold, depths),
            "uas": attached.sum(1),
            "las": (attached & (relations == np.array(gold.relations, dtype=object))).sum(1),
        }
        for metric, by_layer in sums.items():
            decoded.sums[METRICS.index(metric)] = by_layer
        return replace(decoded, governors=governors, relations=relations)


def chain(gold: Gold, *, rightward: bool) -> tuple[np.ndarray, np.ndarray]:
    """The baseline that joins each word to the next: its `found` and its `sums`. It has no labels."""
    places = np.arange(gold.tree.n_words)
    undirected = Undirected.of(gold, np.abs(places[:, None] - places)[None].astype(float))
    governors = np.append(places[1:], -1) if rightward else places - 1
    sums = {
        "uuas": undirected.found.sum(),
        "spearman": undirected.spearman[0],
        "root": finds_root(gold, -places[None] if rightward else places[None])[0],
        "uas": (governors == gold.governors).sum(),
        "las": np.nan,
    }
    return undirected.found[0], np.array([sums[metric] for metric in METRICS], float)


class Fitted:
    """Every layer's probes, trained on one fold, with the layers that its held-out sentences choose."""

    def __init__(self, training: Training, rank: int) -> None:
        self.training, self._layers = training, len(training.scaling.mean)
        kinds, metrics = (KINDS[:1], OF_DISTANCES) if training.recipe.distance_only else (KINDS, METRICS)
        self.probes = training.fit([(kind, row, rank) for kind in kinds for row in range(self._layers)])
        self.dev_sums = np.stack([parse.sums for parse in self.parse(training.dev)])
        best = dict(zip(METRICS, self.dev_sums.sum(0).argmax(1).tolist(), strict=True))
        self.best_rows = {metric: best[CHOSEN_BY[metric]] for metric in metrics}

    def parse(self, sentences: Sequence[StoredSentence]) -> Iterator[DecodedSentence]:
        for sentence, predicted in zip(sentences, self.predict(self.probes, sentences), strict=True):
            of_kind = (np.stack(predicted[at : at + self._layers]) for at in range(0, len(predicted), self._layers))
            if self.training.recipe.distance_only:
                yield DecodedSentence.of_distances(sentence, next(of_kind))
            else:
                distances, depths, log_probs = of_kind
                yield DecodedSentence.of(sentence, distances, depths, log_probs, self.training.relations)

    def predict(
        self, probes: Sequence[StructuralProbe], sentences: Sequence[StoredSentence]
    ) -> Iterator[list[np.ndarray]]:
        """For each sentence, each probe's prediction."""
        for batch in batches(sentences):
            with torch.no_grad():
                states = self.training.scaling.read(batch, (probe.row for probe in probes))
                outputs = [probe.predict(states[probe.row]) for probe in probes]
                # In one piece, so that a GPU is waited for once.
                flat = torch.cat([output.flatten() for output in outputs]).cpu().split([x.numel() for x in outputs])
            arrays = [part.view(output.shape).numpy() for part, output in zip(flat, outputs, strict=True)]
            ends = np.cumsum([sentence.tree.n_words for sentence in batch])
            for own in map(slice, [0, *ends], ends):
                yield [x[own, own] if p.kind == "distance" else x[own] for p, x in zip(probes, arrays, strict=True)]
