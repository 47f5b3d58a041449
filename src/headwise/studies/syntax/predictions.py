"""What each head takes for a word's governor."""

import torch
from torch import Tensor


def predict(maps: Tensor) -> Tensor:
    """The other word with the largest value, by position from 1; the earliest wins a tie.

    `to_governor` looks along the word's row, `from_governor` down its column. Where all the
    candidates are 0, as for a decoder's first word, the prediction is 0: none.

    maps: (…, word, word), never negative. Returns (direction, …, word).
    """
    others = maps.masked_fill(torch.eye(maps.shape[-1], dtype=torch.bool, device=maps.device), 0)
    largest = [others.max(dim=-1), others.mT.contiguous().max(dim=-1)]
    return torch.stack([torch.where(value > 0, index + 1, 0) for value, index in largest])
