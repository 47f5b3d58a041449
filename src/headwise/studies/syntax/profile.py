"""Where each head looks, piece by piece (Clark et al. 2019; thesis 2.5 and 2.6).

Each row of a map is first scaled to sum to 1, so that both signals read as shares.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.models.batches import PADDING, Batch
from headwise.models.pieces import SPECIAL, Pieces
from headwise.stats.layout import lay_out

MEASURES = ("special", "first_piece", "punctuation", "self", "previous", "next", "entropy")

SAMPLE_SENTENCES = 200
PIECES_PER_SENTENCE = 4
_TINY = 1e-30


class Profile:
    """Running totals over the batches of one pass."""

    def __init__(
        self,
        texts: Sequence[Sequence[str]],
        pieces: Sequence[Pieces],
        rank: np.ndarray,
        shape: tuple[int, int, int],
        seed: int,
    ) -> None:
        """`rank`: each sentence's place in content order. `shape`: (signal, layer, head)."""
        self._texts, self._pieces = texts, pieces
        self._totals = torch.zeros(*shape, len(MEASURES), dtype=torch.float64)
        n_heads = shape[1] * shape[2]
        self._divergence = torch.zeros(shape[0], n_heads, n_heads, dtype=torch.float64)
        # Comparing every head with every other grows with the square of their number.
        wanted = max(20, min(SAMPLE_SENTENCES, SAMPLE_SENTENCES * 256**2 // n_heads**2))
        random = np.random.default_rng(seed)
        self.sample = {
            int(index): random.permutation(len(pieces[index]))[:PIECES_PER_SENTENCE].tolist()
            for index in random.permutation(np.argsort(rank))[:wanted]
        }
        self._rows: dict[int, list[Tensor]] = {}

    def columns(self, batch: Batch) -> Tensor:
        """(batch, piece, 3): whether each piece is special, the first, or part of a punctuation word."""
        marks = np.zeros((*batch.word.shape, 3), dtype=np.float32)
        marks[:, 0, 1] = 1
        for row, index in enumerate(batch.sentences):
            word = self._pieces[index].word
            punctuation = np.array([_is_punctuation(text) for text in self._texts[index]])
            marks[row, : len(word), 0] = word == SPECIAL
            marks[row, : len(word), 2] = punctuation[word] & (word != SPECIAL)
        return torch.from_numpy(marks).to(batch.word.device)

    def add(self, batch: Batch, columns: Tensor, layer: int, maps: Tensor) -> None:
        """maps: (signal, batch, head, query, key)."""
        real = (batch.word != PADDING)[:, None, :, None]
        shares = maps * (real / maps.sum(-1, keepdim=True).clamp_min(_TINY))
        received = (shares.sum(-2) @ columns).sum(1)
        nearby = [shares.diagonal(step, -2, -1).sum((1, -1)) for step in (0, -1, 1)]
        entropy = _entropy(shares).sum((1, -1))
        self._totals[:, layer] += torch.cat([received, torch.stack([*nearby, entropy], -1)], -1).cpu()

        for row, index in enumerate(batch.sentences):
            if index in self.sample:
                rows = self._rows.setdefault(index, [])
                rows.append(shares[:, row][:, :, self.sample[index], : len(self._pieces[index])].flatten(2))
                if len(rows) == self._totals.shape[1]:
                    self._divergence += jensen_shannon(torch.cat(self._rows.pop(index), dim=1)).cpu()

    def table(self, signals: Sequence[str]) -> pd.DataFrame:
        """A row for each signal and head: shares in percent, entropy in nats, and its place among the heads."""
        _, layers, heads, _ = self._totals.shape
        cells = pd.MultiIndex.from_product(
            [signals, range(1, layers + 1), range(1, heads + 1)], names=["signal", "layer", "head"]
        )
        means = self._totals.flatten(0, 2).numpy() / sum(map(len, self._pieces))
        table = pd.DataFrame(means, index=cells, columns=MEASURES)
        table[list(MEASURES[:-1])] *= 100
        table[["x", "y"]] = np.concatenate([lay_out(divergence) for divergence in self.divergence()])
        return table.reset_index()

    def divergence(self) -> np.ndarray:
        """(signal, head, head): the mean Jensen-Shannon divergence over the sampled pieces, in nats."""
        return self._divergence.clamp_min(0).numpy() / sum(map(len, self.sample.values()))


def jensen_shannon(rows: Tensor) -> Tensor:
    """H((p + q) / 2) − (H(p) + H(q)) / 2 for each two heads, summed over rows laid end to end.

    rows: (signal, head, piece). Returns (signal, head, head).
    """
    n, block = rows.shape[1], 16
    half = rows / 2
    mixed = rows.new_zeros(len(rows), n, n)
    for start in range(0, n, block):
        mixed[:, start : start + block, start:] = _entropy(half[:, start : start + block, None] + half[:, None, start:])
    own = _entropy(rows)
    upper = (mixed - (own[:, :, None] + own[:, None]) / 2).triu(1)
    return upper + upper.mT


def _entropy(shares: Tensor) -> Tensor:
    return -shares.clamp_min(_TINY).log_().mul_(shares).sum(-1)


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in word)
