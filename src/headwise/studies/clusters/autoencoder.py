"""The LSTM autoencoder that squeezes one layer's attention on one pair into a few numbers.

Fed the code alone, a decoder cannot tell which cell it is writing, learns nothing, and leaves a code that only
counts the steps. This one is told the layer and each step's kind, so the code is spent on what differs among pairs.
It is not told the length: whether a layer's attention varies most with length is the question that is being asked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from headwise.models.states.store import Store
from headwise.studies.clusters.steps import KINDS, kinds_of_steps

HIDDEN = 32
_PLACE = 8
_RIDGE = 1e-3
MOST_STEPS = 65_535
"""That cuDNN's LSTM takes in one call. A pair of 256 pieces has more."""


@dataclass(frozen=True)
class Sequences:
    """Several (pair, layer) sequences, padded at the end."""

    steps: Tensor
    """(step, sequence, head)"""
    place: Tensor
    """(step, sequence): the layer and the step's kind as one number."""
    real: Tensor
    """(step, sequence, 1): 0 for padding."""
    layer: Tensor

    @classmethod
    def read(cls, store: Store, items: Sequence[tuple[int, int]], device: torch.device) -> "Sequences":
        pairs = dict.fromkeys(pair for pair, _ in items)
        values = {pair: torch.from_numpy(store.get(pair, "values")) for pair in pairs}
        kinds = {pair: kinds_of_steps(torch.from_numpy(store.get(pair, "sentence"))).flatten() for pair in pairs}
        steps = nn.utils.rnn.pad_sequence([values[pair][layer] for pair, layer in items])
        kind = nn.utils.rnn.pad_sequence([kinds[pair] for pair, _ in items], padding_value=-1).to(device)
        layer = torch.tensor([layer for _, layer in items], device=device)
        place = layer * len(KINDS) + kind.clamp_min(0)
        return cls(steps.to(device).float(), place, (kind >= 0).float()[..., None], layer)

    @cached_property
    def kinds(self) -> Tensor:
        """(sequence, kind, step): 1 where the step is of that kind."""
        return (nn.functional.one_hot(self.place % len(KINDS), len(KINDS)) * self.real).permute(1, 2, 0).contiguous()

    def errors(self, rebuilt: Tensor) -> Tensor:
        """Each sequence's mean squared error."""
        return (((rebuilt - self.steps).square() * self.real).sum(0) / self.real.sum(0)).mean(-1)

    def mean_by_kind(self, values: Tensor) -> Tensor:
        """(step, sequence, size) → (sequence, kind × size)"""
        return (self.kinds @ values.transpose(0, 1) / self.kinds.sum(-1, keepdim=True).clamp_min(1)).flatten(1)


class Autoencoder(nn.Module):
    usual: Tensor
    usual_states: Tensor

    def __init__(self, usual: Tensor, spread: float, dimensions: int) -> None:
        """`usual`: each head's mean at each place, (layer × kind, head). `spread`: the deviation around it."""
        super().__init__()
        layers, heads = len(usual) // len(KINDS), usual.shape[1]
        self.register_buffer("usual", usual)
        self.register_buffer("usual_states", torch.zeros(layers, len(KINDS) * HIDDEN))
        self.spread = spread
        self.places = nn.Embedding(len(usual), _PLACE)
        self.encoder = nn.LSTM(heads + _PLACE, HIDDEN)
        self.to_code = nn.Parameter(torch.zeros(layers, len(KINDS) * HIDDEN, dimensions))
        self.decoder = nn.LSTM(dimensions + _PLACE, HIDDEN)
        self.output = nn.Linear(HIDDEN, heads)
        # A direct path from the code to each kind's level.
        self.levels = nn.Parameter(torch.zeros(layers, 1 + dimensions, len(KINDS) * heads))

    def unusual(self, batch: Sequences) -> Tensor:
        return (batch.steps - nn.functional.embedding(batch.place, self.usual)) / self.spread

    def states(self, batch: Sequences) -> Tensor:
        """The encoder's mean state on each kind of step. Its last state would remember only the last row."""
        steps = torch.cat([self.unusual(batch), self.places(batch.place)], dim=-1)
        return batch.mean_by_kind(in_stretches(self.encoder, steps))

    def encode(self, batch: Sequences) -> Tensor:
        """(sequence, dimension)"""
        return ((self.states(batch) - self.usual_states[batch.layer])[:, None] @ self.to_code[batch.layer])[:, 0]

    def decode(self, codes: Tensor, batch: Sequences) -> Tensor:
        steps = torch.cat([codes.expand(len(batch.place), -1, -1), self.places(batch.place)], dim=-1)
        states = in_stretches(self.decoder, steps)
        levels = nn.functional.pad(codes, (1, 0), value=1)[:, None] @ self.levels[batch.layer]
        level = (batch.kinds.mT @ levels.reshape(len(codes), len(KINDS), -1)).transpose(0, 1)
        return nn.functional.embedding(batch.place, self.usual) + self.spread * (level + self.output(states))

    @torch.no_grad()
    def start_from_linear(self, sample: Iterable[Sequences]) -> None:
        """Begin as the best linear code of the kinds' levels, read off the untrained encoder by ridge regression.

        From a random start, length takes one dimension and the others stay idle in most layers.
        """
        parts = [(b.layer, self.states(b), b.mean_by_kind(self.unusual(b)), b.kinds.sum(-1)) for b in sample]
        layers, *found = (torch.cat(column).cpu() for column in zip(*parts, strict=True))
        dimensions = self.to_code.shape[-1]
        for layer in range(len(self.levels)):
            states, levels, counts = (values[layers == layer].double() for values in found)
            shares = (counts / counts.sum(-1, keepdim=True)).mean(0).repeat_interleave(self.usual.shape[1])
            self.usual_states[layer], self.levels[layer, 0] = states.mean(0), levels.mean(0)
            states, levels = states - states.mean(0), levels - levels.mean(0)
            codes = torch.linalg.svd(levels * shares.sqrt(), full_matrices=False).U[:, :dimensions] * len(levels) ** 0.5
            codes = nn.functional.pad(codes, (0, dimensions - codes.shape[1]))
            gram = states.T @ states
            ridge = (_RIDGE * gram.trace() + 1e-9) * torch.eye(len(gram))
            self.to_code[layer] = torch.linalg.solve(gram + ridge, states.T @ codes)
            self.levels[layer, 1:] = codes.T @ levels / len(levels)
        for parameter in self.output.parameters():
            parameter.zero_()


def in_stretches(lstm: nn.LSTM, steps: Tensor) -> Tensor:
    """The LSTM's output at every step. Each stretch starts from the state in which the last one ended."""
    outputs, state = [], None
    for stretch in steps.split(MOST_STEPS):
        output, state = lstm(stretch, state)
        outputs.append(output)
    return torch.cat(outputs) if len(outputs) > 1 else outputs[0]


def in_batches(items: Sequence[tuple[int, int]], lengths: np.ndarray, budget: int) -> list[list[tuple[int, int]]]:
    """(pair, layer) items, longest first, in batches of about `budget` steps. Equal lengths keep their order."""
    batches: list[list[tuple[int, int]]] = []
    for item in sorted(items, key=lambda item: -lengths[item[0]]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0][0]] ** 2 > budget:
            batches.append([])
        batches[-1].append(item)
    return batches
