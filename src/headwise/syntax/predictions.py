"""What each head takes for a word's governor."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from headwise.models.model import Model
from headwise.models.passes.batch_loop import run_batches
from headwise.models.passes.batches import Batch
from headwise.models.passes.signals import SignalReader, to_words
from headwise.models.tokenization.pieces import Pieces


def predict(maps: Tensor) -> Tensor:
    """The other word with the largest value, by position from 1; the earliest wins a tie.

    `to_governor` looks along the word's row, `from_governor` down its column. Where all the
    candidates are 0, as for a decoder's first word, the prediction is 0: none.

    maps: (…, word, word), never negative. Returns (direction, …, word).
    """
    n = maps.shape[-1]
    # (word, word, map): sentences are short, so the arithmetic runs faster across the maps than along their rows.
    others = maps.movedim((-2, -1), (0, 1)).clone(memory_format=torch.contiguous_format).view(n, n, -1)
    others.diagonal().zero_()
    # Of the words with the largest value, the earliest has the highest countdown. On a CPU, `argmax` is far slower.
    countdown, positions = torch.arange(n, 0, -1, dtype=others.dtype, device=maps.device), []
    is_largest = torch.empty_like(others)
    for axis, along in (1, countdown[:, None]), (0, countdown[:, None, None]):
        largest = others.amax(axis, keepdim=True)
        earliest = n + 1 - torch.eq(others, largest, out=is_largest).mul_(along).amax(axis)
        positions.append(earliest * (largest.squeeze(axis) > 0))
    return torch.stack(positions).mT.reshape(2, *maps.shape[:-1]).long()


def predict_batch(
    reader: SignalReader,
    batch: Batch,
    also: Callable[[int, Tensor], None] = lambda *_: None,
    whole_pass: Callable[[], None] | None = None,
) -> dict[int, np.ndarray]:
    """For each sentence: (word, signal, direction, layer, head). `also` sees each layer's maps of pieces."""
    membership, layers = batch.membership(), []

    def observe(layer: int, maps: Tensor) -> None:
        also(layer, maps)
        layers.append(predict(to_words(maps, membership)).int())

    reader.read(batch, observe, whole_pass)
    return _by_sentence(layers, batch)


def predict_alike(reader: SignalReader, batch: Batch, read: Batch, rows: Sequence[int]) -> dict[int, np.ndarray]:
    """`predict_batch` where the model cannot tell some sentences apart: each has the maps of its row in `read`."""
    membership, layers, row = batch.membership(), [], torch.tensor(rows, device=batch.ids.device)
    reader.read(read, lambda _, maps: layers.append(predict(to_words(maps[:, row], membership)).int()))
    return _by_sentence(layers, batch)


def _by_sentence(layers: list[Tensor], batch: Batch) -> dict[int, np.ndarray]:
    # (layer, direction, signal, batch, head, word) → (batch, word, signal, direction, layer, head)
    positions = torch.stack(layers).cpu().numpy().transpose(3, 5, 2, 1, 0, 4)
    rows = zip(batch.sentences, positions.astype(np.min_scalar_type(max(batch.n_words))), batch.n_words, strict=True)
    return {index: row[:n] for index, row, n in rows}


def predict_corpus(model: Model, pieces: Sequence[Pieces]) -> np.ndarray:
    """(word, signal, direction, layer, head), for all the sentences' words in their order."""
    batches = run_batches(model, pieces, partial(predict_batch, SignalReader(model)), "Reading heads")
    by_sentence = {index: predictions for batch in batches for index, predictions in batch.items()}
    return np.concatenate([by_sentence[index] for index in range(len(pieces))])
