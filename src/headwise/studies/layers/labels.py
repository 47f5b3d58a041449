"""A task's labels as rows of 0 and 1, and the control task's."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from headwise.corpora.spans import Target
from headwise.studies.layers.batches import StoredStates


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    """The training set's labels, which the probes can give; then any others, which they can only miss."""
    n_known: int
    unscored: frozenset[str]
    multi_label: bool
    frequencies: tuple[tuple[tuple[str, ...], int], ...]
    """How many training targets have each set of labels."""

    @classmethod
    def of(cls, train: StoredStates, others: Sequence[StoredStates], unscored: frozenset[str]) -> "Labels":
        counts = Counter(target.labels for target in train.targets())
        known = sorted({label for labels in counts for label in labels})
        elsewhere = {target.labels for split in others for target in split.targets()}
        unseen = sorted({label for labels in elsewhere for label in labels} - set(known))
        multi_label = any(len(labels) != 1 for labels in (*counts, *elsewhere))
        return cls((*known, *unseen), len(known), unscored, multi_label, tuple(sorted(counts.items())))

    @cached_property
    def scored(self) -> Tensor:
        return torch.tensor([name not in self.unscored for name in self.names])

    def prior(self, split: StoredStates) -> Tensor:
        """Each known label's share of the split's targets, smoothed away from 0 and 1."""
        counts = Counter(target.labels for target in split.targets())
        totals = torch.tensor(list(counts.values()), dtype=torch.float32)
        return (totals @ self._encode(list(counts))[:, : self.n_known] + 0.5) / (totals.sum() + 1)

    def gold(self, targets: Sequence[tuple[int, Target]]) -> Tensor:
        """(target, label)"""
        return self._encode([target.labels for _, target in targets])

    def control(self, split: StoredStates, targets: Sequence[tuple[int, Target]], seed: int) -> Tensor:
        """The control task (Hewitt and Liang 2019): each word type has one fixed random label.

        A target takes that of its first span's first word. Labels are drawn as often as they occur in training.
        """
        words = [split.examples[sentence].words[target.spans[0][0]] for sentence, target in targets]
        draws = [_uniform(f"{seed} {word}") * self._cumulative[-1] for word in words]
        return self._encode([self.frequencies[i][0] for i in np.searchsorted(self._cumulative, draws, side="right")])

    @cached_property
    def _cumulative(self) -> np.ndarray:
        return np.cumsum([count for _, count in self.frequencies])

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def _encode(self, label_sets: Sequence[tuple[str, ...]]) -> Tensor:
        rows = np.zeros((len(label_sets), len(self.names)), dtype=np.float32)
        rows.flat[[row * len(self.names) + self._index[x] for row, labels in enumerate(label_sets) for x in labels]] = 1
        return torch.from_numpy(rows)


def _uniform(text: str) -> float:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest()) / 2**48
