"""Sentences of equal length, stacked with no padding: what one step of a probe reads."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from headwise.studies.probe.features import ENDS, Inputs, StoredFeatures


@dataclass(frozen=True)
class Chunk:
    split: StoredFeatures
    sentences: list[int]
    features: Tensor
    """(sentence, dependent, ENDS + candidate, 2 × map): every map `to_governor`, then `from_governor`."""
    governor: Tensor
    """(sentence × dependent): the gold position, 0 for ROOT."""


def plan_chunks(split: StoredFeatures, words: int, random: np.random.Generator | None = None) -> list[list[int]]:
    """Chunks of about so many words, and of one sentence at least; shuffled if `random` is given."""
    lengths = split.arcs.lengths
    order = split.sentences if random is None else random.permutation(split.sentences)
    chunks = []
    for length, group in groupby(sorted(order.tolist(), key=lengths.__getitem__), key=lengths.__getitem__):
        sentences, size = list(group), max(1, words // length)
        chunks += [sentences[start : start + size] for start in range(0, len(sentences), size)]
    return chunks if random is None else [chunks[index] for index in random.permutation(len(chunks))]


def read_chunk(split: StoredFeatures, sentences: list[int], inputs: Inputs, device: torch.device) -> Chunk:
    maps = torch.stack([inputs(split, sentence) for sentence in sentences]).to(device)
    features = torch.cat([maps[:, ENDS:], maps.transpose(1, 2)[:, ENDS:]], dim=-1).float()
    governor = torch.from_numpy(split.arcs.governor[split.entries(sentences)]).to(device)
    return Chunk(split, sentences, features, governor)
