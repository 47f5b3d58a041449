"""The headline numbers of `heads` for a model in training, without the rest of the study."""

from collections.abc import Callable

import numpy as np

from headwise.corpora.treebanks.tree import Treebank
from headwise.models.loading.model_source import ModelSource
from headwise.runs.measurement import Measurement
from headwise.studies.heads.baselines import AgainstBaselines, pooled_accuracy
from headwise.studies.heads.best_heads import BestHeadsInView
from headwise.studies.heads.learning import measurement
from headwise.syntax.arcs import Arcs
from headwise.syntax.predictions import predict_corpus
from headwise.syntax.scores import Scores
from headwise.syntax.views import choose_direction, choose_signal
from headwise.syntax.words import word_table


class Tracked:
    """The text is tokenised, and the baselines are scored, once."""

    def __init__(self, source: ModelSource, treebank: Treebank, seed: int) -> None:
        self._model, self._seed = source.load(), seed
        self._model.require_attention()
        alignment = self._model.align(treebank.sentences)
        self.corpus, self._pieces = treebank.without(alignment.refused), alignment.pieces
        self._arcs = arcs = Arcs.of(self.corpus)
        self._scored = (arcs.relation >= 0) & ~arcs.punctuation
        self._contest = contest = AgainstBaselines.of(arcs, list(word_table(self.corpus)["tag"]), seed)
        self._baselines = {
            name: pooled_accuracy([choices[at] for at in np.unique(arcs.relation[self._scored])]).value.item()
            for name, choices in {"gain": contest.offsets, "rule_gain": contest.rules}.items()
            if choices
        }
        described = self._model.describe()
        self._view = choose_signal(None, described), choose_direction(None, described)
        self.role, self.tally = "treebank", alignment.tally()
        self.settings = dict(zip(("signal", "direction"), self._view, strict=True))

    def __call__(self) -> tuple[dict[str, float], Callable[[], Measurement]]:
        """The metrics, and a function for the intervals, which take time and need no model."""
        abilities, predictions = self._model.abilities, predict_corpus(self._model, self._pieces)
        scores = Scores.of(self._arcs, abilities.signals, abilities.layer_numbers, predictions, self._seed)
        uas, accuracy = (
            100 * float((scores.held_out(*view) == self._arcs.governor)[self._scored].mean())
            for view in (("attention", "best"), self._view)
        )
        gains = {name: accuracy - value for name, value in self._baselines.items()}

        def with_intervals() -> Measurement:
            return measurement(BestHeadsInView.of(self._contest, scores, *self._view), self._arcs.default_min_arcs())

        return {"uas": uas, "accuracy": accuracy} | gains, with_intervals
