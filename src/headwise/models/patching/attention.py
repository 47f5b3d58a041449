"""How every head attends in the inputs of a patching experiment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headwise.models.batches import Batch
from headwise.models.halving import run_batches
from headwise.models.model import Model
from headwise.models.patching.rows import Row
from headwise.models.pieces import SPECIAL
from headwise.models.signals import SignalReader


class Attention(NamedTuple):
    """Each is (row, layer, head)."""

    to_controller: np.ndarray
    """From the answer's position."""
    if_even: np.ndarray
    """The same, were the head's attention to the text spread evenly. Much of it may go to special tokens instead."""
    to_previous: np.ndarray
    """The mean attention from a piece to the piece before it."""


def attention_in(model: Model, rows: Sequence[Row]) -> Attention:
    reader = SignalReader(model)

    def read(batch: Batch) -> tuple[list[int], Tensor]:
        n_rows, width = batch.ids.shape
        keys = np.zeros((2, n_rows, 1, width), np.float32)
        for at, row in enumerate(rows[index] for index in batch.sentences):
            text = row.context.word != SPECIAL
            if model.abilities.causal:
                text = text & (np.arange(len(text)) <= row.place.min())
            keys[:, at, 0, : len(text)] = row.controller, text * row.controller.sum() / text.sum()
        weights = torch.from_numpy(keys).to(model.device)
        places = torch.tensor([rows[index].place.min() for index in batch.sentences]).to(model.device)
        ordinary = batch.word >= 0
        has_previous = (ordinary[:, None, 1:] & ordinary[:, None, :-1]).float()
        layers = []

        def observe(_: int, maps: Tensor) -> None:
            attention = maps[0].to(model.device)  # (row, head, query, key)
            from_answer = attention[torch.arange(n_rows, device=model.device), :, places]
            to_previous = (attention.diagonal(-1, -2, -1) * has_previous).sum(-1) / has_previous.sum(-1).clamp_min(1)
            layers.append(torch.cat([(from_answer * weights).sum(-1), to_previous[None]]))

        reader.read(batch, observe)
        return batch.sentences, torch.stack(layers, dim=2).cpu()

    found = np.zeros((3, len(rows), model.abilities.layers, model.abilities.heads))
    for indices, values in run_batches(model, [row.context for row in rows], read, "Reading the attention"):
        found[:, indices] = values.numpy()
    return Attention(*found)
