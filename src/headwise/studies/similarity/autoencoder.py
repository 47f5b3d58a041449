"""The LSTM autoencoder that squeezes one layer's attention on one pair into a few numbers.

Fed the code alone, a decoder cannot tell which cell it is writing, learns nothing, and leaves a code that only
counts the steps. This one is told the layer and each step's kind, so the code is spent on what differs among pairs.
It is not told the length: whether a layer's attention varies most with length is the question that is being asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from headwise.models.store import Store
from headwise.studies.similarity.steps import KINDS, kinds_of_steps

HIDDEN = 32
_PLACE = 8
_CODE_GAIN = 10
"""Mean states differ little among pairs, and the decoder would be slow to notice them."""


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

    def errors(self, rebuilt: Tensor) -> Tensor:
        """Each sequence's mean squared error."""
        return self.mean((rebuilt - self.steps).square()).mean(-1)

    def mean(self, values: Tensor) -> Tensor:
        return (values * self.real).sum(0) / self.real.sum(0)


class Autoencoder(nn.Module):
    usual: Tensor

    def __init__(self, usual: Tensor, spread: float, dimensions: int) -> None:
        """`usual`: each head's mean at each place, (layer × kind, head). `spread`: the deviation around it."""
        super().__init__()
        places, heads = usual.shape
        self.register_buffer("usual", usual)
        self.spread = spread
        self.places = nn.Embedding(places, _PLACE)
        self.encoder = nn.LSTM(heads + _PLACE, HIDDEN)
        self.to_code = nn.Parameter(torch.randn(places // len(KINDS), HIDDEN, dimensions) / HIDDEN)
        self.decoder = nn.LSTM(dimensions + _PLACE, HIDDEN)
        self.output = nn.Linear(HIDDEN, heads)
        # A direct path from the code to each place's level, which lets a short training suffice.
        self.levels = nn.Parameter(0.02 * torch.randn(places // len(KINDS), 1 + dimensions, len(KINDS) * heads))

    def encode(self, batch: Sequences) -> Tensor:
        """(sequence, dimension), from the mean state. The last state would remember only the last row."""
        unusual = (batch.steps - nn.functional.embedding(batch.place, self.usual)) / self.spread
        states, _ = self.encoder(torch.cat([unusual, self.places(batch.place)], dim=-1))
        return _CODE_GAIN * (batch.mean(states)[:, None] @ self.to_code[batch.layer])[:, 0]

    def decode(self, codes: Tensor, batch: Sequences) -> Tensor:
        states, _ = self.decoder(torch.cat([codes.expand(len(batch.place), -1, -1), self.places(batch.place)], dim=-1))
        levels = nn.functional.pad(codes, (1, 0), value=1)[:, None] @ self.levels[batch.layer]
        own_row = batch.place % len(KINDS) + len(KINDS) * torch.arange(len(codes), device=codes.device)
        level = nn.functional.embedding(own_row, levels.reshape(len(codes) * len(KINDS), -1))
        return nn.functional.embedding(batch.place, self.usual) + self.spread * (level + self.output(states))


def in_batches(items: Sequence[tuple[int, int]], lengths: np.ndarray, budget: int) -> list[list[tuple[int, int]]]:
    """(pair, layer) items, longest first, in batches of about `budget` steps. Equal lengths keep their order."""
    batches: list[list[tuple[int, int]]] = []
    for item in sorted(items, key=lambda item: -lengths[item[0]]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0][0]] ** 2 > budget:
            batches.append([])
        batches[-1].append(item)
    return batches
