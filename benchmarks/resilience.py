"""All the resilience probes trained together, beside a timed sample of them trained one by one.

python -m benchmarks.resilience es_gsd-ud-dev.conllu
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np
import torch

import headwise
from benchmarks.measure import seconds, show
from headwise.models.loading.model_source import source_of
from headwise.models.states.store import open_stores
from headwise.studies.probe.features import StoredFeatures, WordMaps, signal_inputs
from headwise.studies.probe.probes import AttentionOnly
from headwise.studies.probe.resilience import masks
from headwise.studies.probe.single_heads import score_single_heads
from headwise.studies.probe.training import CONVERGED, Trainer

RELATIONS, SAMPLE = 26, 16


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank")
    parser.add_argument("--model", default="google-bert/bert-base-multilingual-cased")
    options = parser.parse_args()

    treebank, source = headwise.load_treebank(options.treebank), source_of(options.model, None, "cpu")
    [[store]] = open_stores([source], [(treebank.name, treebank.texts)], WordMaps())
    split = StoredFeatures.of(treebank.without(store.refused), store)
    rankings = [
        ranking for ranking in score_single_heads(split, split, "norm", "to_governor") if ranking.relation != "punct"
    ]
    allowed = torch.cat([masks(ranking.order, np.arange(len(ranking.order))) for ranking in rankings[:RELATIONS]])
    trainer = Trainer(split, None, signal_inputs("norm"), replace(CONVERGED, max_epochs=1), 0, source.device)
    probe = AttentionOnly(trainer.scale)

    def epoch(rows):
        return seconds(partial(trainer.fit, probe, trainer.start(len(rows)), rows))

    sample = allowed[np.random.default_rng(0).choice(len(allowed), SAMPLE)].split(1)
    epoch(sample[0])  # warms the file cache and the kernels
    alone = [epoch(rows) for rows in sample[::2]]
    together = epoch(allowed)
    alone += [epoch(rows) for rows in sample[1::2]]
    show(f"{len(allowed):,} probes together, one epoch", together, "s")
    show(f"one probe alone, the mean of {SAMPLE}", np.mean(alone), "s")
    show("  together is faster by", len(allowed) * np.mean(alone) / together, "×", "50")


if __name__ == "__main__":
    main()
