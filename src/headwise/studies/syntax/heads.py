"""The heads study: one pass of the model, then every analysis from each word's predictions."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from torch import Tensor

from headwise.corpora.treebank import Treebank
from headwise.models.batches import Batch, make_batch, plan_batches
from headwise.models.memory import release_freed_memory
from headwise.models.model import Model
from headwise.models.pieces import Alignment
from headwise.models.signals import SignalReader, to_words
from headwise.progress import progress
from headwise.studies.syntax import failures, misses
from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.clusters import relation_clusters
from headwise.studies.syntax.predictions import predict
from headwise.studies.syntax.profile import Profile
from headwise.studies.syntax.scores import Scores, best_heads, head_scores, signal_gaps
from headwise.studies.syntax.views import DIRECTIONS


@dataclass(frozen=True)
class Reading:
    """All that is kept of the pass."""

    arcs: Arcs
    words: pd.DataFrame
    predictions: np.ndarray
    """(word, signal, direction, layer, head): the predicted governor's position, or 0."""
    profile: Profile


def read_heads(model: Model, treebank: Treebank, alignment: Alignment, seed: int, budget: int | None = None) -> Reading:
    reader, arcs, abilities = SignalReader(model), Arcs.of(treebank), model.abilities
    pieces = alignment.pieces
    signals, layers, heads = len(abilities.signals), abilities.layers, abilities.heads
    predictions = np.zeros(
        (len(arcs), signals, len(DIRECTIONS), layers, heads), np.min_scalar_type(arcs.position.max())
    )
    profile = Profile(treebank.texts, pieces, arcs.rank[arcs.starts], (signals, layers, heads), seed)

    def observe(batch: Batch, membership: Tensor, columns: Tensor, layer: int, maps: Tensor) -> None:
        profile.add(batch, columns, layer, maps)
        # (direction, signal, batch, head, word) → (batch, word, signal, direction, head)
        found = predict(to_words(maps, membership)).permute(2, 4, 1, 0, 3).cpu().numpy()
        for row, start, n in zip(found, arcs.starts[batch.sentences], batch.n_words, strict=True):
            predictions[start : start + n, :, :, layer] = row[:n]

    with progress("Reading heads", sum(map(len, pieces)), "pieces") as bar:
        for number, sentences in enumerate(plan_batches(model, pieces, budget), 1):
            batch = make_batch(model, pieces, sentences)
            reader.read(batch, partial(observe, batch, batch.membership(), profile.columns(batch)))
            bar.update(sum(len(pieces[index]) for index in sentences))
            if number % 4 == 0:  # what is released has to be fetched again, so not after every batch
                release_freed_memory()
    release_freed_memory()
    return Reading(arcs, _words(treebank, arcs, alignment), predictions, profile)


def analyse_heads(
    model: Model, reading: Reading, *, signal: str, direction: str, min_arcs: int, seed: int
) -> dict[str, pd.DataFrame]:
    """Scores cover every signal and direction; clusters, failures and misses the one given."""
    arcs, words, signals = reading.arcs, reading.words, model.abilities.signals
    scores = Scores.of(arcs, signals, reading.predictions, seed)
    shown = arcs.frequent(min_arcs)
    best, predicted = scores.best(signal, direction)
    hit = predicted == arcs.governor
    factors = failures.Factors.of(arcs, words)
    landing = misses.land(arcs, predicted)
    return {
        "best_heads": best_heads(scores, causal=model.abilities.causal, seed=seed),
        "head_scores": head_scores(scores),
        **({"signal_gaps": signal_gaps(scores, seed)} if "norm" in signals else {}),
        "attention_profile": reading.profile.table(signals),
        **relation_clusters(arcs, scores.of_view(signal, direction)[0], shown, seed),
        "failure_factors": failures.failure_factors(arcs, factors, hit, seed),
        "failure_model": failures.failure_model(arcs, factors, hit, shown),
        "offset_scores": failures.offset_scores(arcs, hit),
        "distance_scores": failures.distance_scores(arcs, factors, hit, seed),
        "unknown_words": failures.unknown_words(arcs, words, hit),
        "landings": misses.landing_shares(arcs, landing, seed),
        "misses": misses.misses(arcs, words, predicted, landing, scores.layer_and_head(best)),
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
    }
    return pd.DataFrame(columns)
