"""Online code length (Voita and Titov 2020): how fast a probe learns, not only how well it ends."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from headwise.studies.layers.bank import CUMULATIVE, Bank
from headwise.studies.layers.batches import StoredStates
from headwise.studies.layers.scoring import tally
from headwise.studies.layers.training import EdgeProbeTraining, train

PORTIONS = (0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.0625, 0.125, 0.25, 0.5, 1.0)


def online_code(
    bank: Bank, split: StoredStates, dev: StoredStates, recipe: EdgeProbeTraining
) -> tuple[np.ndarray, float]:
    """Bits to send the training labels with each cumulative probe, and with a uniform code.

    The first block of sentences goes by the uniform code. Each later one is coded by probes trained
    on all the blocks before it.
    """
    order = np.random.default_rng(bank.seed).permutation(split.sentences)
    ends = sorted({max(1, round(portion * len(order))) for portion in PORTIONS})
    per_target = bank.labels.n_known if bank.labels.multi_label else math.log2(bank.labels.n_known)

    def part(start: int, end: int) -> StoredStates:
        return replace(split, sentences=np.sort(order[start:end]))

    def uniform(block: StoredStates) -> float:
        return float(per_target * block.n_targets)

    bits = np.full(len(bank.layer_scale), uniform(part(0, ends[0])))
    for start, end in pairwise(ends):
        stage = replace(bank, name=f"{bank.name} on {start:,} sentences", kinds=[CUMULATIVE])
        probes = train(stage, part(0, start), dev, replace(recipe, by_code_length=True))
        bits += tally(stage, probes, part(start, end)).bits
    return bits, uniform(split)
