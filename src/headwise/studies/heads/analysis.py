"""The heads study: one pass of the model, then every analysis from each word's predictions."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from headwise.corpora.treebank import Treebank
from headwise.models.memory import release_freed_memory
from headwise.models.model import Model
from headwise.models.pieces import Alignment
from headwise.progress import progress
from headwise.studies.heads import failures, misses
from headwise.studies.heads.best_heads import View, head_scores, score_tables, signal_difference
from headwise.studies.heads.contest import Contest
from headwise.studies.heads.profile import Profile
from headwise.studies.heads.relation_clusters import relation_clusters
from headwise.studies.heads.shards import Counter, Counts, shape_of, whole_pass
from headwise.syntax.arcs import Arcs
from headwise.syntax.scores import Scores
from headwise.syntax.views import DIRECTIONS


@dataclass(frozen=True)
class Reading:
    """All that is kept of the pass."""

    arcs: Arcs
    words: pd.DataFrame
    predictions: np.ndarray
    """(word, signal, direction, layer, head): the predicted governor's position, or 0."""
    profile: Profile


def read_heads(
    model: Model,
    treebank: Treebank,
    alignment: Alignment,
    seed: int,
    budget: int | None = None,
    counted: Iterable[Counts] | None = None,
) -> Reading:
    """`counted`: the counts of all the shards, in any order, if they were made elsewhere."""
    arcs, pieces, (signals, layers, heads) = Arcs.of(treebank), alignment.pieces, shape_of(model)
    predictions = np.zeros(
        (len(arcs), signals, len(DIRECTIONS), layers, heads), np.min_scalar_type(arcs.position.max())
    )
    profile = Profile(pieces, arcs.rank[arcs.starts], shape_of(model), seed)
    with progress("Reading heads", sum(map(len, pieces)), "pieces") as bar:
        whole = whole_pass(model, treebank.texts, pieces, profile.sample, budget)
        for counts in counted or Counter(model, bar.update).count_by_batch(whole):
            profile.add(counts.totals, counts.divergence)
            for index, found in counts.predictions.items():
                predictions[arcs.starts[index] : arcs.starts[index] + arcs.lengths[index]] = found
    release_freed_memory()
    return Reading(arcs, _words(treebank, arcs, alignment), predictions, profile)


def analyse_heads(
    model: Model,
    reading: Reading,
    *,
    signal: str,
    direction: str,
    min_arcs: int,
    seed: int,
    untrained: np.ndarray | None = None,
) -> dict[str, pd.DataFrame]:
    """Scores cover every signal and direction; clusters, failures and misses the one given.

    `untrained`: the predictions of the same model with random weights.
    """
    arcs, words, signals = reading.arcs, reading.words, model.abilities.signals
    scores = Scores.of(arcs, signals, model.abilities.layer_numbers, reading.predictions, seed)
    shown = arcs.frequent(min_arcs)
    contest, control = Contest.of(arcs, words["tag"].tolist(), seed), None
    if untrained is not None:
        control = Scores.of(arcs, signals, scores.layers, untrained, seed)
    views = {view: View.of(contest, scores, *view, control) for view in product(signals, [*DIRECTIONS, "best"])}
    best = views[signal, direction].best_heads()
    predicted = np.where(best["head"][arcs.relation] > 0, scores.best(signal, direction)[1], 0)
    compared = [way for way in dict.fromkeys([*DIRECTIONS, direction]) if "norm" in signals]
    gaps = [signal_difference(views["norm", way], views["attention", way]) for way in compared]
    hit = predicted == arcs.governor
    factors = failures.Factors.of(arcs, words)
    landing = arcs.landings(predicted)
    return {
        **score_tables(list(views.values()), min_arcs, causal=model.abilities.causal),
        "head_scores": head_scores(scores),
        **({"signal_differences": pd.concat(gaps)} if gaps else {}),
        "attention_profile": reading.profile.table(signals, scores.layers),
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


def _words(treebank: Treebank, arcs: Arcs, alignment: Alignment) -> pd.DataFrame:
    trees = treebank.sentences
    columns = {
        "sentence": [tree.id for tree in trees for _ in tree.words],
        "position": arcs.position,
        "word": [word for tree in trees for word in tree.words],
        "governor": arcs.governor,
        "relation": [relation for tree in trees for relation in tree.relations],
        "pieces": np.concatenate([sentence.per_word() for sentence in alignment.pieces]),
        "unknown": alignment.unknown,
        "tag": [tag.partition("|")[0] for tree in trees for tag in tree.tags or ["_"] * len(tree.words)],
    }
    return pd.DataFrame(columns)
