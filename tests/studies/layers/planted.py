"""Stored states with labels planted in one layer."""

from pathlib import Path

import numpy as np
import pytest
import torch

from headwise.corpora.corpus import Corpus
from headwise.corpora.spans import Example, Target
from headwise.models.states.store import Store
from headwise.models.tokenization.reading import Tally
from headwise.studies.layers import bank as banks

CPU = torch.device("cpu")
LAYERS, SIZE, WORDS = 5, 12, 4


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    """As on most processors. The runs through the API use whatever this one offers."""
    monkeypatch.setattr(banks, "training_dtype", lambda _: torch.float32)


def synthetic(n, planted, seed, strength=2.0, shares=None):
    """Sentences whose words' labels are written into one layer of otherwise random states."""
    random = np.random.default_rng(seed)
    labels, states = random.choice(3, size=(n, WORDS), p=shares), random.normal(size=(n, LAYERS, WORDS, SIZE))
    if planted is not None:
        states[:, planted] += strength * np.eye(3).repeat(SIZE // 3, axis=1)[labels]
    stored = torch.tensor(states).bfloat16().view(torch.int16).numpy()
    shard = {
        f"{i}/{name}": array
        for i in range(n)
        for name, array in {"states": stored[i], "word": np.arange(WORDS), "last_word": np.arange(WORDS)}.items()
    }
    examples = [
        Example(
            f"s{i}",
            Path(),
            i,
            tuple(f"w{x}" for x in random.integers(30, size=WORDS)),
            tuple(Target(((j, j + 1),), ("abc"[x],)) for j, x in enumerate(row)),
        )
        for i, row in enumerate(labels)
    ]
    return Corpus("made", tuple(examples), (), {}), Store(
        f"{n} {planted} {seed} {strength} {shares}", {}, {}, Tally(0, 0), [shard] * n
    )
