"""A treebank as a table with a row for each word, and back."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from headwise.corpora.corpus import Corpus
from headwise.corpora.treebanks.tree import Tree, Treebank


def word_table(treebank: Treebank) -> pd.DataFrame:
    trees = treebank.sentences
    tags = [tag.partition("|") for tree in trees for tag in tree.tags or ["_"] * tree.n_words]
    columns = {
        "sentence": [tree.id for tree in trees for _ in tree.words],
        "position": np.concatenate([np.arange(1, tree.n_words + 1) for tree in trees]),
        "word": [word for tree in trees for word in tree.words],
        "governor": np.concatenate([tree.governors for tree in trees]),
        "relation": [relation for tree in trees for relation in tree.relations],
        "tag": [tag for tag, _, _ in tags],
        "lemma": [lemma for tree in trees for lemma in tree.lemmas or ["_"] * tree.n_words],
        "features": [features or "_" for _, _, features in tags],
        "scored": np.concatenate([tree.scored for tree in trees]),
    }
    return pd.DataFrame(columns)


def comment_table(treebank: Treebank) -> pd.DataFrame:
    rows = [(tree.id, key, value) for tree in treebank.sentences for key, value in tree.comments]
    return pd.DataFrame(rows, columns=["sentence", "key", "value"])


def treebank_of(words: pd.DataFrame, comments: pd.DataFrame) -> Treebank:
    words = words.assign(tag=words["tag"] + "|" + words["features"])
    starts = np.flatnonzero(words["position"] == 1)
    names = "word", "governor", "relation", "lemma", "tag", "scored"
    columns = (np.split(words[name].to_numpy(), starts[1:]) for name in names)
    by_id: dict[str, tuple[tuple[str, str], ...]] = {}
    for name, key, value in comments.itertuples(index=False):
        by_id[name] = (*by_id.get(name, ()), (key, value))
    trees = []
    for name, *fields, scored in zip(words["sentence"].to_numpy()[starts], *columns, strict=True):
        tree = Tree(*(tuple(field.tolist()) for field in fields), id=name, path=Path())  # type: ignore[arg-type]
        trees.append(replace(tree.scoring(scored), comments=by_id.get(name, ())))
    return Corpus("the result", tuple(trees), (), {})
