"""Where each head looks, piece by piece (Clark et al. 2019; thesis 2.5 and 2.6).

Each row of a map is first scaled to sum to 1, so that both signals read as shares. The rows of a start token,
prompt or chat template that headwise put there are left out; attention to them counts as special.
"""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.models.batches import Batch
from headwise.models.pieces import SPECIAL, Pieces
from headwise.stats.layout import lay_out

MEASURES = ("special", "first_piece", "punctuation", "self", "previous", "next", "entropy")

SAMPLE_SENTENCES = 200
PIECES_PER_SENTENCE = 4
_TINY = 1e-30


class Looks:
    """What one batch adds to the profile. The mappings are by a sentence's index in the corpus."""

    def __init__(
        self,
        batch: Batch,
        texts: Mapping[int, Sequence[str]],
        pieces: Mapping[int, Pieces],
        sample: Mapping[int, list[int]],
        shape: tuple[int, int, int],
    ) -> None:
        self._batch, self._pieces, self._sample = batch, pieces, sample
        self.totals, self.divergence = empty_sums(shape)
        self._rows: dict[int, list[Tensor]] = {}
        # Whether each piece is special, the first, or part of a punctuation word. A shared piece may be so in part.
        marks = np.zeros((*batch.word.shape, 3), dtype=np.float32)
        marks[:, 0, 1] = 1
        for row, index in enumerate(batch.sentences):
            word, member = pieces[index].word, pieces[index].membership()
            punctuation = np.array([_is_all_marks(text) for text in texts[index]])
            marks[row, : len(word), 0] = word == SPECIAL
            marks[row, : len(word), 2] = (member & punctuation[:, None]).sum(0) / member.sum(0).clip(1)
        self._marks = torch.from_numpy(marks).to(batch.word.device)

    def add(self, layer: int, maps: Tensor) -> None:
        """maps: (signal, batch, head, query, key)."""
        real = self._batch.unframed[:, None, :, None]
        shares = maps * (real / maps.sum(-1, keepdim=True).clamp_min(_TINY))
        received = (shares.sum(-2) @ self._marks).sum(1)
        nearby = [shares.diagonal(step, -2, -1).sum((1, -1)) for step in (0, -1, 1)]
        entropy = _entropy(shares).sum((1, -1))
        self.totals[:, layer] += _on_grid(torch.cat([received, torch.stack([*nearby, entropy], -1)], -1))
        for row, index in enumerate(self._batch.sentences):
            if index in self._sample:
                rows = self._rows.setdefault(index, [])
                rows.append(shares[:, row][:, :, self._sample[index], : len(self._pieces[index])].flatten(2))
                if len(rows) == self.totals.shape[1]:
                    self.divergence += _on_grid(jensen_shannon(torch.cat(self._rows.pop(index), dim=1)))


def empty_sums(shape: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray]:
    """For (signal, layer, head): the totals of the measures, and of the divergence between each two heads."""
    return np.zeros((*shape, len(MEASURES))), np.zeros((shape[0], *[shape[1] * shape[2]] * 2))


class Profile:
    """Running totals over the batches of one pass."""

    def __init__(self, pieces: Sequence[Pieces], rank: np.ndarray, shape: tuple[int, int, int], seed: int) -> None:
        """`rank`: each sentence's place in content order. `shape`: (signal, layer, head)."""
        self._n_pieces = sum(int(sentence.unframed.sum()) for sentence in pieces)
        self._totals, self._divergence = empty_sums(shape)
        # Comparing every head with every other grows with the square of their number.
        wanted = max(20, min(SAMPLE_SENTENCES, SAMPLE_SENTENCES * 256**2 // (shape[1] * shape[2]) ** 2))
        random = np.random.default_rng(seed)
        self.sample = {
            int(index): random.permutation(np.flatnonzero(pieces[index].unframed))[:PIECES_PER_SENTENCE].tolist()
            for index in random.permutation(np.argsort(rank))[:wanted]
        }

    def add(self, totals: np.ndarray, divergence: np.ndarray) -> None:
        self._totals += totals
        self._divergence += divergence

    def table(self, signals: Sequence[str], layers: Sequence[int]) -> pd.DataFrame:
        """A row for each signal and head: shares in percent, entropy in nats, and its place among the heads."""
        heads = self._totals.shape[2]
        cells = pd.MultiIndex.from_product([signals, layers, range(1, heads + 1)], names=["signal", "layer", "head"])
        means = self._totals.reshape(-1, len(MEASURES)) / self._n_pieces
        table = pd.DataFrame(means, index=cells, columns=MEASURES)
        table[list(MEASURES[:-1])] *= 100
        table[["x", "y"]] = np.concatenate([lay_out(divergence) for divergence in self.divergence()])
        return table.reset_index()

    def divergence(self) -> np.ndarray:
        """(signal, head, head): the mean Jensen-Shannon divergence over the sampled pieces, in nats."""
        return self._divergence.clip(0) / sum(map(len, self.sample.values()))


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


def _on_grid(values: Tensor) -> np.ndarray:
    """Multiples of 2⁻²⁴ add up exactly in float64, so the totals do not depend on the order of the shards."""
    return np.round(values.cpu().double().numpy() * 2**24) / 2**24


def _entropy(shares: Tensor) -> Tensor:
    return -shares.clamp_min(_TINY).log_().mul_(shares).sum(-1)


def _is_all_marks(word: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in word)
