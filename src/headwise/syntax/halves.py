"""Heads are chosen on some sentences and scored on others, or the choice would flatter them."""

from dataclasses import replace

import numpy as np

from headwise.corpora.treebank import Treebank
from headwise.errors import HeadwiseError

MOST_CHOOSING = 1000
"""Sentences on which heads are ranked."""


def split_for_choice(trees: Treebank, seed: int) -> tuple[Treebank, Treebank]:
    """Sentences to choose heads on, and others to score. Copies of one sentence stay on one side."""
    texts = sorted(set(trees.texts))
    if len(texts) < 2:
        raise HeadwiseError("At least two sentences are needed: heads are chosen on some and scored on others.")
    drawn = np.random.default_rng(seed).permutation(len(texts))[: min(MOST_CHOOSING, len(texts) // 2)]
    place = {texts[index]: rank for rank, index in enumerate(drawn)}
    choosing = sorted((tree for tree in trees.sentences if tree.words in place), key=lambda tree: place[tree.words])
    scored = tuple(tree for tree in trees.sentences if tree.words not in place)
    for_choice = replace(trees, sentences=tuple(choosing), skipped=())
    return for_choice, replace(trees, sentences=scored, set_aside=len(choosing))
