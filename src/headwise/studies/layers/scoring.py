"""Micro-F1 at a threshold of 0.5, and the length of the labels' code."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from headwise.studies.layers.bank import Bank
from headwise.studies.layers.batches import SpanBatch, StoredStates
from headwise.studies.layers.measures import f1
from headwise.studies.layers.probe import EdgeProbes


@dataclass(frozen=True)
class LabelCounts:
    """The last axis of the counts is (right, predicted, gold)."""

    by_sentence: np.ndarray
    """(sentence, probe, 3), over the scored labels."""
    by_label: np.ndarray
    """(probe, label, 3)"""
    bits: np.ndarray
    """(probe)"""

    @property
    def f1(self) -> np.ndarray:
        return f1(self.by_sentence.sum(0))


def tally(
    bank: Bank,
    probes: EdgeProbes,
    split: StoredStates,
    observe: Callable[[SpanBatch, Tensor, Tensor], None] | None = None,
) -> LabelCounts:
    n_probes = len(bank.sees)
    by_sentence = torch.zeros(len(split.sentences), n_probes, 3, dtype=torch.int32)
    by_label = torch.zeros(n_probes, len(bank.labels.names), 3, dtype=torch.int64)
    bits = torch.zeros(n_probes, dtype=torch.float64)
    for batch, logits, gold in bank.predict(probes, split):
        predicted, true = logits > 0, gold > 0
        counts = torch.stack([predicted & true, predicted, true])
        rows = torch.from_numpy(np.searchsorted(split.sentences, [sentence for sentence, _ in batch.targets]))
        by_sentence.index_add_(0, rows, (counts & bank.labels.scored).sum(-1, dtype=torch.int32).permute(2, 1, 0))
        by_label += counts.sum(2).permute(1, 2, 0)
        bits += code_length(logits, gold, multi_label=bank.labels.multi_label)
        if observe:
            observe(batch, logits, gold)
    return LabelCounts(by_sentence.numpy(), by_label.numpy(), bits.numpy())


def code_length(logits: Tensor, gold: Tensor, *, multi_label: bool) -> Tensor:
    """Bits for each probe to send the gold labels: each label's yes or no, or else one choice among all."""
    if multi_label:
        nats = functional.binary_cross_entropy_with_logits(logits, gold, reduction="none")
    else:
        nats = -functional.logsigmoid(logits).log_softmax(-1) * gold
    return nats.sum((1, 2)) / math.log(2)
