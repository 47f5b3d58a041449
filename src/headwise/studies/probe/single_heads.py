"""What single heads and the offset baseline score on the test set, when chosen on the training set."""

from dataclasses import dataclass

import numpy as np

from headwise.studies.probe.features import StoredFeatures
from headwise.syntax.scores import best_first, count_hits
from headwise.syntax.views import DIRECTIONS, directions_in


@dataclass(frozen=True)
class SingleHeads:
    """One relation that both sets have."""

    relation: str
    train_count: int
    entries: np.ndarray
    """Its arcs in the test set."""
    order: np.ndarray
    """The heads, best first on the training set."""
    accuracy: np.ndarray
    """Of each head on the test set, in that order."""
    reverse_accuracy: np.ndarray
    """The same in the other direction."""
    best_hits: np.ndarray
    """Whether the first head finds each of the test arcs."""
    offset: int
    offset_accuracy: float
    direction: str
    """The one in which the heads are ranked."""
    sentences: int
    """The items of the test set that have the relation."""
    has_best: bool
    """False if no head finds any training arc. The order then means nothing."""


def score_single_heads(train: StoredFeatures, test: StoredFeatures, signal: str, direction: str) -> list[SingleHeads]:
    """With `best`, each relation takes the direction that has the better head on the training set."""
    on_train, on_test = _predictions(train, signal), _predictions(test, signal)
    ways = [DIRECTIONS.index(name) for name in directions_in(direction)]
    rankings = []
    for index, relation in enumerate(train.arcs.relations):
        if relation in test.arcs.relations:
            entries = test.arcs.members[test.arcs.relations.index(relation)]
            train_hits = count_hits(on_train, train.arcs, train.arcs.members[index])
            way = ways[train_hits[ways].max(1).argmax()]
            order = best_first(train_hits[way])
            accuracy = 100 * count_hits(on_test, test.arcs, entries)[:, order] / len(entries)
            offset = int(train.arcs.baseline_offsets[index])
            ranking = SingleHeads(
                relation=relation,
                train_count=int(train.arcs.counts[index]),
                entries=entries,
                order=order,
                accuracy=accuracy[way],
                reverse_accuracy=accuracy[1 - way],
                best_hits=on_test[entries, way, order[0]] == test.arcs.governor[entries],
                offset=offset,
                offset_accuracy=100 * int((test.arcs.offset[entries] == offset).sum()) / len(entries),
                direction=DIRECTIONS[way],
                sentences=len(np.unique(test.arcs.rank[entries])),
                has_best=bool(train_hits[way].any()),
            )
            rankings.append(ranking)
    return rankings


def _predictions(split: StoredFeatures, signal: str) -> np.ndarray:
    """(word, direction, head). Copied one by one, since each mapped array holds a file open."""
    which = split.store.model["signals"].index(signal)
    parts = [split.store.get(sentence, "predictions")[:, which].copy() for sentence in split.sentences]
    return np.concatenate(parts).reshape(len(split.arcs), len(DIRECTIONS), -1)
