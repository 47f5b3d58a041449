"""The best well-formed tree for a sentence's arc scores (Chu and Liu 1965; Edmonds 1967).

networkx has the algorithm too, but in pure Python on edge objects, and with no single-root constraint.
"""

from dataclasses import replace

import numpy as np

from headwise.corpora.treebanks.tree import Treebank
from headwise.corpora.treebanks.treebank import format_tree


def best_tree(scores: np.ndarray) -> np.ndarray:
    """scores: (word, ROOT + word). Returns each word's governor, with exactly one 0."""
    n = len(scores)
    graph = np.full((n + 1, n + 1), -np.inf)
    graph[1:] = scores
    # An arc from ROOT costs more than any choice of other arcs can win back, so only one is taken.
    graph[1:, 0] -= 1 + n * float(np.ptp(scores))
    np.fill_diagonal(graph, -np.inf)

    contractions = []
    governor = graph.argmax(1)
    while len(cycle := np.array(_cycle(governor))):
        # The cycle becomes one node, the last. To enter it at a word is to give up that word's arc.
        rest = np.setdiff1d(np.arange(len(graph)), cycle)
        entering = graph[np.ix_(cycle, rest)] - graph[cycle, governor[cycle]][:, None]
        leaving = graph[np.ix_(rest, cycle)]
        contractions.append((governor, rest, cycle[entering.argmax(0)], cycle[leaving.argmax(1)]))
        graph = np.block([[graph[np.ix_(rest, rest)], leaving.max(1)[:, None]], [entering.max(0), -np.inf]])
        governor = graph.argmax(1)

    for outer, rest, entered_at, left_from in reversed(contractions):
        inner, governor = governor, outer
        governor[rest] = np.where(inner[:-1] == len(rest), left_from, np.append(rest, 0)[inner[:-1]])
        governor[entered_at[inner[-1]]] = rest[inner[-1]]
    return governor[1:]


def _cycle(governor: np.ndarray) -> list[int]:
    walked_from = {0: 0}
    for start in range(1, len(governor)):
        node, path = start, []
        while node not in walked_from:
            walked_from[node] = start
            path.append(node)
            node = int(governor[node])
        if walked_from[node] == start:
            return path[path.index(node) :]
    return []


def as_conllu(scored: Treebank, governors: np.ndarray, with_copies: Treebank) -> str:
    """Each copy gets the tree of the one that was scored. The probes give no labels, so an arc is `dep` or `root`."""
    remaining = iter(governors.tolist())
    found = {words: tuple(next(remaining) for _ in words) for words in scored.texts}
    texts = []
    for tree in (tree for tree in with_copies.sentences if tree.words in found):
        predicted = found[tree.words]
        texts.append(
            format_tree(replace(tree, governors=predicted, relations=tuple("dep" if g else "root" for g in predicted)))
        )
    return "".join(texts)
