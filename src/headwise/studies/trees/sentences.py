"""Sentences with their words' states, and with their trees as the numbers that the probes predict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headwise.corpora.treebanks.tree import Tree, Treebank
from headwise.corpora.treebanks.treebank import is_punctuation
from headwise.models.states.store import Store
from headwise.stats.bootstrap import content_key
from headwise.stats.items import Items
from headwise.syntax.arcs import items_of

ROOT = "root"
BATCH_WORDS = 256
"""About the published 20 sentences of web text. A batch's words are set against each other, so more would waste."""


@dataclass(frozen=True)
class Gold:
    tree: Tree

    @cached_property
    def key(self) -> str:
        return content_key(self.tree.words, self.tree.governors, self.tree.relations)

    @cached_property
    def governors(self) -> np.ndarray:
        """Counted from 0, with -1 for the root."""
        return np.array(self.tree.governors) - 1

    @cached_property
    def relations(self) -> list[str]:
        """Without subtypes, which differ between treebanks."""
        arcs = zip(self.tree.governors, self.tree.relations, strict=True)
        return [relation.partition(":")[0] if governor else ROOT for governor, relation in arcs]

    @cached_property
    def content(self) -> np.ndarray:
        """The places of the words that are not punctuation."""
        return np.flatnonzero([not is_punctuation(relation) for relation in self.tree.relations])

    @cached_property
    def dependents(self) -> np.ndarray:
        """Those of the arcs that UUAS counts, which have no punctuation at either end."""
        return self.content[np.isin(self.governors[self.content], self.content)]

    @cached_property
    def depths(self) -> np.ndarray:
        return self._ancestors().sum(1) - 1

    @cached_property
    def distances(self) -> np.ndarray:
        """(word, word): the number of arcs on the path between them."""
        above = self._ancestors()
        return (above.sum(1)[:, None] + above.sum(1) - 2 * above @ above.T).astype(np.uint16)

    def _ancestors(self) -> np.ndarray:
        """(word, word): 1 for the word itself and for each that is above it."""
        above, words = np.zeros((self.tree.n_words,) * 2, np.float32), np.arange(self.tree.n_words)
        reached = words
        while len(words):
            above[words, reached] = 1
            reached = self.governors[reached]
            words, reached = words[reached >= 0], reached[reached >= 0]
        return above


@dataclass(frozen=True)
class StoredSentence(Gold):
    store: Store
    index: int
    item: str
    """The least `key` among the sentences of its item."""

    def states(self) -> np.ndarray:
        """(layer, word, width), as they are stored."""
        return self.store.get(self.index, "states")


def sentences_of(treebank: Treebank, store: Store) -> list[StoredSentence]:
    """In the order of their content, so that nothing depends on the order of the file."""
    readable = treebank.without(store.refused)
    trees = readable.sentences
    items = Items.of((Gold(tree).key for tree in trees), items_of(readable).keys).keys
    return sorted(
        (StoredSentence(tree, store, at, items[at]) for at, tree in enumerate(trees)), key=lambda one: one.key
    )


def batches(sentences: Sequence[StoredSentence]) -> Iterator[list[StoredSentence]]:
    batch, words = list[StoredSentence](), 0
    for sentence in sentences:
        if batch and words + sentence.tree.n_words > BATCH_WORDS:
            yield batch
            batch, words = [], 0
        batch.append(sentence)
        words += sentence.tree.n_words
    if batch:
        yield batch
