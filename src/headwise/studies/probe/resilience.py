"""Is syntax in a few heads or in all of them? (Thesis, chapter 7.)

For each relation, the probe is trained again without the k heads that are best at that relation.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.stats.bootstrap import Estimate, ratio, resampled_sums
from headwise.studies.probe.features import ENDS, StoredFeatures, random_inputs
from headwise.studies.probe.probes import AttentionOnly
from headwise.studies.probe.single_heads import SingleHeads
from headwise.studies.probe.spread import with_spread
from headwise.studies.probe.training import Trainer

_MOST_STEPS = 40


def removals(n_heads: int, *, every_k: bool) -> np.ndarray:
    """The values of k: all of them, or 0 to 10, every tenth and the last.

    Every probe has weights for every head, so of a large model's heads only about `_MOST_STEPS` tenths are taken.
    """
    k, step = np.arange(n_heads + 1), 10 * math.ceil(n_heads / (10 * _MOST_STEPS))
    return k if every_k else k[(k <= 10) | ((k % 10 == 0) & (k < step)) | (k % step == 0) | (k == n_heads)]


def masks(order: np.ndarray, ks: np.ndarray) -> Tensor:
    """(k, parameter): True for the weights that remain. A removed head goes in both directions."""
    remains = np.argsort(order) >= ks[:, None]
    return torch.from_numpy(np.hstack([remains, remains, np.ones((len(ks), ENDS), dtype=bool)]))


def resilience(
    trainer: Trainer, test: StoredFeatures, rankings: Sequence[SingleHeads], *, every_k: bool
) -> tuple[pd.DataFrame, bool]:
    """The curves, and whether every probe converged."""
    n_heads = len(rankings[0].order)
    ks = removals(n_heads, every_k=every_k)
    real, converged = _hits(
        trainer, test, torch.cat([masks(ranking.order, ks) for ranking in rankings]), "without heads"
    )
    # Among random inputs no head is better than another, so one order serves every relation.
    noise = replace(trainer, inputs=random_inputs(n_heads, trainer.seed))
    random, _ = _hits(noise, test, masks(np.arange(n_heads), ks), "on random inputs")

    tables = []
    for ranking, hits in zip(rankings, np.split(real, len(rankings), axis=1), strict=True):
        accuracy = _accuracy(hits, ranking.entries, test, trainer.seed)
        by_offset = _accuracy((test.arcs.offset == ranking.offset)[:, None], ranking.entries, test, trainer.seed)
        best, reverse = (_best_remaining(scores)[ks] for scores in (ranking.accuracy, ranking.reverse_accuracy))
        columns = {
            "relation": ranking.relation,
            "removed": ks,
            **accuracy.columns("probe_accuracy"),
            **(accuracy - by_offset).columns("gain", "gain_"),
            "best_head_accuracy": best,
            "reverse_head_accuracy": reverse,
            "random_input_accuracy": 100 * random[ranking.entries].mean(0),
            "offset_accuracy": ranking.offset_accuracy,
            "direction": ranking.direction,
            "sentences": ranking.sentences,
        }
        tables.append(pd.DataFrame(columns))
    return with_spread(pd.concat(tables, ignore_index=True)), converged


def _hits(trainer: Trainer, test: StoredFeatures, allowed: Tensor, what: str) -> tuple[np.ndarray, bool]:
    probe = AttentionOnly(trainer.scale)
    fit = trainer.fit(probe, trainer.start(len(allowed)), allowed, f"{len(allowed):,} probes {what}")
    return trainer.hits(probe, fit.parameters, test), bool(fit.converged.all())


def _accuracy(hits: np.ndarray, entries: np.ndarray, test: StoredFeatures, seed: int) -> Estimate:
    by_sentence = np.zeros((test.arcs.n_items, hits.shape[1] + 1))
    np.add.at(by_sentence, test.arcs.rank[entries], np.column_stack([hits[entries], np.ones(len(entries))]))
    return resampled_sums(by_sentence, seed).map(lambda sums: ratio(100 * sums[..., :-1], sums[..., -1:]))


def _best_remaining(accuracy: np.ndarray) -> np.ndarray:
    """For each k, the best on the test set among the heads that are left, which flatters them a little."""
    return np.append(np.maximum.accumulate(accuracy[::-1])[::-1], np.nan)
