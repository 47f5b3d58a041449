"""How every head attends in the inputs of a patching experiment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headwise.models.model import Model
from headwise.models.passes.batch_loop import run_batches
from headwise.models.passes.batches import Batch
from headwise.models.passes.signals import SignalReader
from headwise.models.patching.rows import PatchingRow
from headwise.models.tokenization.pieces import SPECIAL


class AttentionShares(NamedTuple):
    """Each is (row, layer, head)."""

    to_controller: np.ndarray
    """From the answer's position."""
    if_even: np.ndarray
    """The same, were the head's attention to the text spread evenly. Much of it may go to special tokens instead."""
    to_previous: np.ndarray
    """The mean attention from a piece to the piece before it, wherever that is not the controller."""
    previous_if_even: np.ndarray


def attention_in(model: Model, rows: Sequence[PatchingRow]) -> AttentionShares:
    reader = SignalReader(model)

    def read(batch: Batch) -> tuple[list[int], Tensor]:
        weights = np.stack(
            [_weights(rows[index], batch.ids.shape[1], model.abilities.causal) for index in batch.sentences]
        )
        on_device, layers = torch.from_numpy(weights).to(model.device), []

        def observe(_: int, maps: Tensor) -> None:
            layers.append(torch.einsum("rhqk,rmqk->mrh", maps[0].to(model.device).float(), on_device))

        reader.read(batch, observe)
        return batch.sentences, torch.stack(layers, dim=2).cpu()

    found = np.zeros((len(AttentionShares._fields), len(rows), model.abilities.layers, model.abilities.heads))
    for indices, values in run_batches(model, [row.context for row in rows], read, "Reading the attention"):
        found[:, indices] = values.numpy()
    return AttentionShares(*found)


def _weights(row: PatchingRow, width: int, causal: bool) -> np.ndarray:
    """(field of `AttentionShares`, query, key): each field is the sum of a head's attention under these weights."""
    n, answer = len(row.context), row.place.min()
    is_text = row.context.word != SPECIAL
    visible = is_text & (np.tri(n, dtype=bool) if causal else np.ones((n, n), dtype=bool))
    even = visible / visible.sum(1, keepdims=True).clip(1)
    queries = 1 + np.flatnonzero(is_text[1:] & is_text[:-1] & ~row.controller[:-1])
    weights = np.zeros((len(AttentionShares._fields), width, width), np.float32)
    weights[0, answer, :n] = row.controller
    weights[1, answer, :n] = even[answer] * row.controller.sum()
    weights[2, queries, queries - 1] = 1 / max(1, len(queries))
    weights[3, queries, :n] = even[queries] / max(1, len(queries))
    return weights
