"""From the probes' predictions to trees and their scores. The first axis is the probe, one for each layer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from headwise.stats.bootstrap import ratio
from headwise.studies.trees.measures import is_found
from headwise.studies.trees.sentences import Gold


def spanning_trees(distances: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """Prim's minimum spanning trees, from (probe, word, word): each word's neighbour toward the root, which has -1."""
    probes = np.arange(len(distances))
    inside, parents = np.zeros(distances.shape[:2], bool), np.full(distances.shape[:2], -1)
    nearest, newest = np.full(distances.shape[:2], np.inf), roots
    for _ in range(distances.shape[1] - 1):
        inside[probes, newest] = True
        closer = ~inside & (distances[probes, newest] < nearest)
        nearest = np.where(closer, distances[probes, newest], nearest)
        parents = np.where(closer, newest[:, None], parents)
        newest = np.where(inside, np.inf, nearest).argmin(1)
    return parents


@dataclass(frozen=True)
class Undirected:
    """The tree of the words without punctuation, by their distances alone (Hewitt and Manning 2019)."""

    neighbours: np.ndarray
    """(probe, word): the other end of one edge for each word, or -1."""
    found: np.ndarray
    """(probe, arc): whether each gold arc is among the edges."""
    spearman: np.ndarray
    """The mean over all words of the correlation between their gold and predicted distances."""

    @classmethod
    def of(cls, gold: Gold, distances: np.ndarray) -> Self:
        neighbours, content = np.full(distances.shape[:2], -1), gold.content
        if len(content):
            parents = spanning_trees(distances[:, content][:, :, content], np.zeros(len(distances), int))
            neighbours[:, content] = np.where(parents < 0, -1, content[parents])
        found = is_found(gold.dependents, gold.governors[gold.dependents], neighbours)
        ours, theirs = (rankdata(x, axis=-1) - (gold.tree.n_words + 1) / 2 for x in (distances, gold.distances))
        correlations = ratio((ours * theirs).sum(-1), np.sqrt((ours**2).sum(-1) * (theirs**2).sum(-1)))
        return cls(neighbours, found, np.nan_to_num(correlations).mean(-1))


def finds_root(gold: Gold, depths: np.ndarray) -> np.ndarray:
    """Whether the shallowest word, punctuation aside, is the root."""
    candidates = gold.content if len(gold.content) else np.arange(gold.tree.n_words)
    return gold.governors[candidates[depths[:, candidates].argmin(1)]] < 0


def labelled_trees(distances: np.ndarray, log_probs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DepProbe: the tree grows by distance from the likeliest root, and each other word takes its likeliest relation.

    `log_probs` is (probe, word, relation), with the root first. Returns the governors, and the relations' indices.
    """
    governors = spanning_trees(distances, log_probs[..., 0].argmax(1))
    return governors, np.where(governors < 0, 0, log_probs[..., 1:].argmax(-1) + 1)
