"""Heads are chosen on some sentences and scored on others, or the choice would flatter them."""

from dataclasses import replace

import numpy as np

from headwise.corpora.treebanks.tree import Treebank
from headwise.errors import HeadwiseError
from headwise.syntax.arcs import items_of

MOST_CHOOSING = 1000
"""Sentences on which heads are ranked."""


def split_for_choice(trees: Treebank, seed: int) -> tuple[Treebank, Treebank]:
    """Sentences to choose heads on, and others to score. The sentences of one item stay on one side."""
    items = items_of(trees)
    if items.count < 2:
        raise HeadwiseError("At least two sentences are needed: heads are chosen on some and scored on others.")
    drawn = np.random.default_rng(seed).permutation(items.count)[: min(MOST_CHOOSING, items.count // 2)]
    turn = {item: at for at, item in enumerate(drawn)}
    item_of = dict(zip(trees.texts, items.numbers, strict=True))
    choosing = [tree for tree in trees.sentences if item_of[tree.words] in turn]
    choosing.sort(key=lambda tree: (turn[item_of[tree.words]], tree.words))
    scored = tuple(tree for tree in trees.sentences if item_of[tree.words] not in turn)
    for_choice = replace(trees, sentences=tuple(choosing), skipped=())
    return for_choice, replace(trees, sentences=scored, set_aside=len(choosing))
