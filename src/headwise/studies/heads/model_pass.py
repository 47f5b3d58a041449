"""The one pass of the model, which leaves each word's predictions and the profile."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from headwise.corpora.treebanks.tree import Treebank
from headwise.models.model import Model
from headwise.models.runtime.memory import release_freed_memory
from headwise.models.tokenization.pieces import Alignment
from headwise.progress import progress
from headwise.studies.heads.profile import Profile
from headwise.studies.heads.shards import Counter, Counts, shape_of, whole_pass
from headwise.syntax.arcs import Arcs
from headwise.syntax.views import DIRECTIONS


@dataclass(frozen=True)
class ModelPass:
    """All that is kept of the pass."""

    arcs: Arcs
    predictions: np.ndarray
    """(word, signal, direction, layer, head): the predicted governor's position, or 0."""
    profile: Profile
    blind_predictions: np.ndarray | None
    """Those of the word-blind model, if it was asked for."""


def read_heads(
    model: Model,
    treebank: Treebank,
    alignment: Alignment,
    seed: int,
    budget: int | None = None,
    counted: Iterable[Counts] | None = None,
    *,
    word_blind: bool = False,
) -> ModelPass:
    """`counted`: the counts of all the shards, in any order, if they were made elsewhere."""
    arcs, pieces, (signals, layers, heads) = Arcs.of(treebank), alignment.pieces, shape_of(model)
    predictions = np.zeros(
        (len(arcs), signals, len(DIRECTIONS), layers, heads), np.min_scalar_type(arcs.position.max())
    )
    profile = Profile(pieces, arcs.rank[arcs.starts], shape_of(model), seed)
    blind_predictions = np.zeros_like(predictions) if word_blind else None
    passes = 2 if word_blind else 1
    with progress("Reading heads", passes * sum(map(len, pieces)), "pieces") as bar:
        whole = whole_pass(model, treebank.texts, pieces, profile.sample, budget, word_blind=word_blind)
        for counts in counted or Counter(model, bar.update).count_by_batch(whole):
            profile.add(counts.totals, counts.divergence)
            _fill(predictions, counts.predictions, arcs)
            if blind_predictions is not None:
                _fill(blind_predictions, counts.blind_predictions, arcs)
    release_freed_memory()
    return ModelPass(arcs, predictions, profile, blind_predictions)


def _fill(by_word: np.ndarray, by_sentence: Mapping[int, np.ndarray], arcs: Arcs) -> None:
    for index, found in by_sentence.items():
        by_word[arcs.starts[index] : arcs.starts[index] + arcs.lengths[index]] = found
