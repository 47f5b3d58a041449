"""How well each head follows the relation, to set beside how much it is used."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from headwise.corpora.treebank import Treebank
from headwise.errors import HeadwiseError
from headwise.models.model import Model
from headwise.runs.result import Result
from headwise.runs.run import Run
from headwise.stats.bootstrap import content_key
from headwise.syntax.arcs import Arcs
from headwise.syntax.predictions import predict_corpus
from headwise.syntax.scores import Scores
from headwise.syntax.views import choose_signal

SENTENCES = 400
"""That are read where no result of `heads` is given."""


@dataclass(frozen=True)
class Attending:
    accuracy: np.ndarray
    """(layer, head), in the direction that has the best head."""
    described: dict[str, Any]


def from_result(saved: Result, model: Model, relation: str) -> Attending:
    if saved.run["model"]["weights"] != model.describe()["weights"]:
        theirs = saved.run["model"]["name"]
        raise HeadwiseError(
            f"The result of heads is of other weights ({theirs}). Run `headwise heads` on {model.name}."
        )
    signal, scores = saved.run["settings"]["signal"], saved.tables["head_scores"]
    rows = scores[(scores["signal"] == signal) & (scores["relation"] == relation)]
    best = rows.loc[rows["accuracy"].idxmax()]
    accuracy = rows[rows["direction"] == best["direction"]].pivot(index="layer", columns="head", values="accuracy")
    described = {"relation": relation, "signal": signal, "direction": best["direction"], "arcs": best["count"]}
    return Attending(accuracy.to_numpy(), described)


def from_treebank(run: Run, model: Model, trees: Treebank, relation: str, seed: int) -> Attending:
    having = [tree for tree in trees.sentences if relation in tree.relations]
    drawn = sorted(having, key=lambda tree: content_key(seed, tree.words))[:SENTENCES]
    trees = replace(trees, sentences=tuple(drawn), skipped=(), set_aside=len(trees) - len(drawn))
    model = replace(model, reading=replace(model.reading, spacing="written"))  # as the contrasts are
    alignment = model.align(trees.sentences)
    trees = trees.without(alignment.refused)
    run.used("arcs", trees, alignment.tally())
    arcs, abilities, signal = Arcs.of(trees), model.abilities, choose_signal(None, model.describe())
    scores = Scores.of(arcs, abilities.signals, abilities.layer_numbers, predict_corpus(model, alignment.pieces), seed)
    ranking, count = scores.ranking(relation, signal, "best"), arcs.counts[arcs.relations.index(relation)]
    accuracy = ranking.accuracy[np.argsort(ranking.order)].reshape(abilities.layers, -1)
    return Attending(accuracy, {"relation": relation, "signal": signal, "direction": ranking.direction, "arcs": count})
