"""The three linear probes of one layer, and their losses. A batch is its sentences' words, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from headwise.models.runtime.kernels import linear
from headwise.studies.trees.sentences import Gold

Kind = Literal["distance", "depth", "relation"]
KINDS: tuple[Kind, ...] = ("distance", "depth", "relation")
_USUAL_DISTANCE = 3


@dataclass(frozen=True)
class Targets:
    distances: Tensor
    """(word, word)"""
    pair_weights: Tensor
    """1 / length² for two words of one sentence, and 0 for others."""
    depths: Tensor
    word_weights: Tensor
    """1 / length"""
    relations: Tensor
    """(word, relation), with a 1 for the word's own. One that training never met has none."""

    @classmethod
    def of(cls, batch: Sequence[Gold], relations: Sequence[str], device: torch.device) -> Self:
        lengths = [gold.tree.n_words for gold in batch]
        arrays = (
            block_diag(*(gold.distances for gold in batch)),
            block_diag(*(np.full((n, n), 1 / n**2) for n in lengths)),
            np.concatenate([gold.depths for gold in batch]),
            1 / np.repeat(lengths, lengths),
            np.array([relation for gold in batch for relation in gold.relations])[:, None] == np.array(relations),
        )
        return cls(*(torch.from_numpy(array.astype(np.float32)).to(device) for array in arrays))


@dataclass(frozen=True, eq=False)
class StructuralProbe:
    kind: Kind
    row: int
    """Its layer's place among those that are stored."""
    weight: Tensor
    """B, as (rank or relation, width)."""
    bias: Tensor | None
    """The states are centred, so without it the average word would have depth 0. A distance has no use for one."""

    @classmethod
    def new(cls, kind: Kind, row: int, outputs: int, width: int, seed: int, device: torch.device) -> Self:
        """Its start does not depend on the other probes."""
        spread = np.sqrt(_USUAL_DISTANCE / (2 * outputs * width))
        start = np.random.default_rng([seed, KINDS.index(kind)]).normal(0, spread, (outputs, width))
        weight, bias = (torch.from_numpy(x.astype(np.float32)).to(device) for x in (start, np.zeros(outputs)))
        return cls(kind, row, weight.requires_grad_(), None if kind == "distance" else bias.requires_grad_())

    @property
    def parameters(self) -> list[Tensor]:
        return [self.weight] if self.bias is None else [self.weight, self.bias]

    def project(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias)

    def predict(self, states: Tensor) -> Tensor:
        """From (word, width): ‖B(hᵢ − hⱼ)‖² for every two words, ‖Bhᵢ‖² for each, or its relations' log-odds."""
        projected = self.project(states)
        if self.kind == "relation":
            return projected.log_softmax(-1)
        if self.kind == "depth":
            return projected.square().sum(-1)
        return _squared_distances(projected)

    def loss(self, states: Tensor, targets: Targets) -> Tensor:
        """Summed over the batch: L1 against the tree's distances or depths, or the relations' cross-entropy."""
        predicted = self.predict(states)
        if self.kind == "distance":
            return ((predicted - targets.distances).abs() * targets.pair_weights).sum()
        if self.kind == "depth":
            return ((predicted - targets.depths).abs() * targets.word_weights).sum()
        return -(predicted * targets.relations).sum()

    def set_gradients(self, states: Tensor, targets: Targets) -> None:
        """Those of `loss`. The distance probe's are written out, which takes two thirds of autograd's time."""
        if self.kind != "distance":
            with torch.enable_grad():
                self.loss(states, targets).backward()
            return
        with torch.no_grad():
            projected = self.project(states)
            slopes = _squared_distances(projected).sub_(targets.distances).sign_().mul_(targets.pair_weights)
            # Each pair counts in both orders, so word i gets 4 Σⱼ slopeᵢⱼ (Bhᵢ − Bhⱼ).
            by_word = 4 * (slopes.sum(1, keepdim=True) * projected - linear(slopes, projected.T))
            self.weight.grad = linear(by_word.T, states.T)


def _squared_distances(points: Tensor) -> Tensor:
    squares = points.square().sum(-1)
    return torch.add(squares[:, None] + squares, linear(points, points), alpha=-2)
