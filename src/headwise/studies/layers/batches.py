"""Targets with the hidden states under them, as the probes read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from headwise.corpora.spans import Example, Target
from headwise.models.states.hidden_states import as_states, piece_runs
from headwise.models.states.store import Store

SENTENCES_PER_BATCH = 32


@dataclass(frozen=True)
class StoredStates:
    """Some or all of a corpus's sentences, with their stored states."""

    examples: Sequence[Example]
    store: Store
    sentences: np.ndarray
    """Indices into both; only of sentences that have targets."""

    @classmethod
    def of(cls, examples: Sequence[Example], store: Store) -> "StoredStates":
        return cls(examples, store, np.flatnonzero([len(example.targets) for example in examples]))

    def only(self, chosen: np.ndarray) -> "StoredStates":
        """`chosen`: places among its sentences, or a mask over them."""
        return replace(self, sentences=self.sentences[chosen])

    def chosen_examples(self) -> list[Example]:
        return [self.examples[sentence] for sentence in self.sentences]

    @property
    def n_targets(self) -> int:
        return sum(1 for _ in self.targets())

    def targets(self) -> Iterator[Target]:
        return (target for sentence in self.sentences for target in self.examples[sentence].targets)


@dataclass(frozen=True)
class Spans:
    """A batch's first spans, or its second ones. A span that several targets share is there once.

    `count`, `pieces` and `of_target` are padded at the end with entries that nothing reads.
    """

    count: int
    pieces: Tensor
    """The rows of the batch's states that lie in any of the spans."""
    member_piece: Tensor
    member_span: Tensor
    """For each piece of each span: its index into `pieces`, and the span's."""
    of_target: Tensor


@dataclass(frozen=True)
class SpanBatch:
    states: Tensor
    """(layer, piece, size), only for pieces that lie in some span."""
    spans: list[Spans]
    targets: list[tuple[int, Target]]
    """Each with its sentence's index."""


def plan_batches(split: StoredStates, random: np.random.Generator | None = None) -> list[np.ndarray]:
    order = split.sentences if random is None else random.permutation(split.sentences)
    return [order[start : start + SENTENCES_PER_BATCH] for start in range(0, len(order), SENTENCES_PER_BATCH)]


def read_batch(split: StoredStates, sentences: np.ndarray, device: torch.device) -> SpanBatch:
    states, bounds, targets, rows = [], [], [], 0
    for sentence in sentences.tolist():
        own = split.examples[sentence].targets
        runs = piece_runs(split.store, sentence, [target.spans for target in own])
        needed = np.zeros(runs.max(), dtype=bool)
        for start, end in runs.reshape(-1, 2).tolist():
            needed[start:end] = True
        stored = split.store.get(sentence, "states")[:, : len(needed)]
        states.append(as_states(stored if needed.all() else stored[:, needed]))
        bounds.append(rows + np.concatenate([[0], needed.cumsum()])[runs])
        targets += [(sentence, target) for target in own]
        rows += int(needed.sum())
    by_slot = np.concatenate(bounds).transpose(1, 0, 2)
    return SpanBatch(torch.cat(states, dim=1).to(device), [_spans(runs, device) for runs in by_slot], targets)


def _spans(runs: np.ndarray, device: torch.device) -> Spans:
    """runs: (target, 2), each a first row and the row after the last."""
    distinct, of_target = np.unique(runs, axis=0, return_inverse=True)
    lengths = distinct[:, 1] - distinct[:, 0]
    member_span = np.repeat(np.arange(len(distinct)), lengths)
    rows = np.arange(lengths.sum()) + (distinct[:, 1] - lengths.cumsum())[member_span]
    pieces, member_piece = np.unique(rows, return_inverse=True)
    indices = _padded(pieces), member_piece, member_span, _padded(of_target.ravel())
    return Spans(_round_up(len(distinct)), *(torch.from_numpy(index).to(device) for index in indices))


def _padded(index: np.ndarray) -> np.ndarray:
    return np.pad(index, (0, _round_up(len(index)) - len(index)))


def _round_up(n: int) -> int:
    """To one of eight sizes in each doubling. The CPU backend compiles and keeps a kernel for every
    new shape of product, which for ever-changing shapes costs a third of the time and gigabytes."""
    step = 1 << max(3, n.bit_length() - 4)
    return -(-n // step) * step
