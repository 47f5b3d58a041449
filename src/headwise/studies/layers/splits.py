"""Which stored sentences train a task's probes, which choose their best state, and which are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from headwise.corpora.spans import Example
from headwise.corpora.tasks import Task
from headwise.models.states.store import Store
from headwise.stats.bootstrap import content_key
from headwise.stats.splitting import set_aside
from headwise.studies.layers.batches import StoredStates
from headwise.studies.layers.folds import folds_of, item_of, require_enough_items
from headwise.studies.layers.labels import Labels
from headwise.studies.layers.scoring import LabelCounts


@dataclass(frozen=True)
class Fold:
    train: StoredStates
    dev: StoredStates
    test: StoredStates
    labels: Labels
    seen: list[Example]
    """What the baselines learn from: `train`, with any part of it that was set aside as `dev`."""


class TaskSplits:
    """A task with a train split has one fold. Without, each fold of its test split is scored by probes of the rest."""

    def __init__(self, task: Task, stores: Mapping[str, Store], seed: int) -> None:
        require_enough_items(task)  # again, since the model may have refused some sentences
        stored = {role: StoredStates.of(corpus.sentences, stores[role]) for role, corpus in task.splits.items()}
        self._task, self._dev, self._seed, self.scored = task, stored.get("dev"), seed, stored["test"]
        if "train" in stored:
            self.folds = [self._fold(stored["train"], self.scored)]
        else:
            fold = folds_of(self.scored.chosen_examples(), seed)
            self.folds = [self._fold(self.scored.only(fold != k), self.scored.only(fold == k)) for k in np.unique(fold)]
        self._items: dict[str, list[int]] = {}
        for sentence in self.scored.sentences:
            self._items.setdefault(item_of(self.scored.examples[sentence]), []).append(sentence)

    def for_code_length(self) -> Fold:
        """The online code scores each block before training on it. So it needs no folds, and takes all sentences."""
        return self._fold(self.scored, self.scored) if self._task.train is None else self.folds[0]

    def by_item(self, of_folds: Sequence[np.ndarray]) -> np.ndarray:
        """From each fold's counts as (its test sentence, …) to (item, …), since items are what is resampled."""
        by_sentence = np.zeros((len(self.scored.examples), *of_folds[0].shape[1:]), of_folds[0].dtype)
        for fold, counts in zip(self.folds, of_folds, strict=True):
            by_sentence[fold.test.sentences] = counts
        return np.stack([by_sentence[own].sum(0, dtype=by_sentence.dtype) for own in self._items.values()])

    def item_keys(self) -> list[str]:
        """What pairs an item with itself in another run: its words and targets."""
        keys = []
        for sentences in self._items.values():
            examples = (self.scored.examples[sentence] for sentence in sentences)
            own = sorted(content_key(e.words, [(t.spans, t.labels) for t in e.targets]) for e in examples)
            keys.append(own[0] if len(own) == 1 else content_key(own))
        return keys

    def pooled(self, tallies: Sequence[LabelCounts]) -> LabelCounts:
        """The folds' counts as one, with a row for each item, and the labels in the order of the first fold's."""
        by_label = []
        for fold, tally in zip(self.folds, tallies, strict=True):
            by_label.append(tally.by_label[:, [fold.labels.names.index(name) for name in self.folds[0].labels.names]])
        bits = np.sum([tally.bits for tally in tallies], axis=0)
        return LabelCounts(self.by_item([tally.by_sentence for tally in tallies]), np.sum(by_label, axis=0), bits)

    def _fold(self, train: StoredStates, test: StoredStates) -> Fold:
        seen, dev = train.chosen_examples(), self._dev
        if dev is None:
            kept, aside = set_aside(map(item_of, seen), self._seed)
            train, dev = train.only(kept), train.only(aside)
        return Fold(train, dev, test, Labels.of(train, [dev, test], self._task.unscored), seen)
