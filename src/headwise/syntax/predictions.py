"""What each head takes for a word's governor."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from headwise.models.batches import Batch
from headwise.models.halving import run_batches
from headwise.models.model import Model
from headwise.models.pieces import Pieces
from headwise.models.signals import SignalReader, to_words


def predict(maps: Tensor) -> Tensor:
    """The other word with the largest value, by position from 1; the earliest wins a tie.

    `to_governor` looks along the word's row, `from_governor` down its column. Where all the
    candidates are 0, as for a decoder's first word, the prediction is 0: none.

    maps: (…, word, word), never negative. Returns (direction, …, word).
    """
    others = maps.masked_fill(torch.eye(maps.shape[-1], dtype=torch.bool, device=maps.device), 0)
    largest = [others.max(dim=-1), others.mT.contiguous().max(dim=-1)]
    return torch.stack([torch.where(value > 0, index + 1, 0) for value, index in largest])


def predict_batch(
    reader: SignalReader, batch: Batch, also: Callable[[int, Tensor], None] = lambda *_: None
) -> dict[int, np.ndarray]:
    """For each sentence: (word, signal, direction, layer, head). `also` sees each layer's maps of pieces."""
    membership, layers = batch.membership(), []

    def observe(layer: int, maps: Tensor) -> None:
        also(layer, maps)
        # (direction, signal, batch, head, word) → (batch, word, signal, direction, head)
        positions = predict(to_words(maps, membership)).permute(2, 4, 1, 0, 3).cpu().numpy()
        layers.append(positions.astype(np.min_scalar_type(max(batch.n_words))))

    reader.read(batch, observe)
    rows = zip(batch.sentences, np.stack(layers, axis=-2), batch.n_words, strict=True)
    return {index: row[:n] for index, row, n in rows}


def predict_corpus(model: Model, pieces: Sequence[Pieces]) -> np.ndarray:
    """(word, signal, direction, layer, head), for all the sentences' words in their order."""
    batches = run_batches(model, pieces, partial(predict_batch, SignalReader(model)), "Reading heads")
    by_sentence = {index: predictions for batch in batches for index, predictions in batch.items()}
    return np.concatenate([by_sentence[index] for index in range(len(pieces))])
