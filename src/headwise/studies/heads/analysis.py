"""Every analysis of the heads study that follows from each word's predictions. It needs no model."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from headwise.corpora.treebanks.tree import Treebank
from headwise.studies.heads import failures, misses
from headwise.studies.heads.baselines import AgainstBaselines
from headwise.studies.heads.best_heads import BestHeadsInView, head_scores, score_tables, signal_difference
from headwise.studies.heads.breakdown import breakdown, groupings
from headwise.studies.heads.relation_clusters import relation_clusters
from headwise.syntax.arcs import Arcs
from headwise.syntax.scores import Scores
from headwise.syntax.views import DIRECTIONS
from headwise.syntax.words import comment_table, word_table


def analyse_heads(
    model: Mapping[str, Any],
    treebank: Treebank,
    pieces: Mapping[str, np.ndarray],
    arrays: Mapping[str, np.ndarray],
    settings: Mapping[str, Any],
    seed: int,
) -> tuple[dict[str, pd.DataFrame], int]:
    """The tables, and the least arcs of a relation that is shown.

    Scores cover every signal and direction; clusters, failures, misses and breakdowns those of the `settings`.
    `pieces`: each word's number of them, and whether one is `unknown`. `arrays`: the predictions, as a result has them.
    """
    arcs, words, signals = Arcs.of(treebank), word_table(treebank), tuple(model["signals"])
    for place, name in enumerate(("pieces", "unknown"), 5):
        words.insert(place, name, pieces[name])
    signal, direction = settings["signal"], settings["direction"]
    min_arcs = settings["min_arcs"] or arcs.default_min_arcs()
    scores = Scores.of(arcs, signals, model["attention_layers"], arrays["predictions"], seed)
    shown = arcs.frequent(min_arcs)
    contest = AgainstBaselines.of(arcs, words["tag"].tolist(), seed)
    controls = {
        name: Scores.of(arcs, signals, scores.layers, arrays[f"{name}_predictions"], seed)
        for name in ("untrained", "blind")
        if f"{name}_predictions" in arrays
    }
    ways = [*DIRECTIONS, "best"]
    views = {
        (name, way): BestHeadsInView.of(contest, scores, name, way, controls) for name, way in product(signals, ways)
    }
    best = views[signal, direction].best_heads()
    predicted = np.where(best["head"][arcs.relation] > 0, scores.best(signal, direction)[1], 0)
    compared = [way for way in dict.fromkeys([*DIRECTIONS, direction]) if "norm" in signals]
    gaps = [signal_difference(views["norm", way], views["attention", way]) for way in compared]
    hit = predicted == arcs.governor
    factors = failures.Factors.of(arcs, words)
    landing = arcs.landings(predicted)
    tables = {
        **score_tables(list(views.values()), min_arcs, causal=model["causal"]),
        "head_scores": head_scores(scores),
        **({"signal_differences": pd.concat(gaps)} if gaps else {}),
        **relation_clusters(arcs, scores.of_view(signal, direction)[0], shown, seed),
        "failure_factors": failures.failure_factors(arcs, factors, hit, seed),
        "failure_model": failures.failure_model(arcs, factors, hit, shown),
        "offset_scores": failures.offset_scores(arcs, hit),
        "distance_scores": failures.distance_scores(arcs, factors, hit, seed),
        "unknown_words": failures.unknown_words(arcs, words, hit),
        "landings": misses.landing_shares(arcs, landing, seed),
        "misses": misses.misses(arcs, words, predicted, landing, best),
        "words": words,
    }
    tables["comments"] = comment_table(treebank)
    if groups := groupings(treebank, settings["by"]):
        found = scores.held_out(signal, direction) == arcs.governor
        tables["breakdowns"] = breakdown(arcs, found, groups, min_arcs, seed)
    return tables, min_arcs
