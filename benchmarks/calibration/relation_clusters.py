"""Are relations at similar distances found by the same heads? Simulations where they are, and are not."""

import numpy as np

from benchmarks.calibration import heads
from headwise.stats.verdicts import verdicts_of_tests
from headwise.studies.heads.relation_clusters import relation_clusters

SHARES = 1 / np.arange(3, 18) / (1 / np.arange(3, 18)).sum()
"""Fifteen relations. The rarer ones have noisier distances and noisier maps, which must not pass for agreement."""


def _is_claimed(random, seed, *, linked):
    kind = random.permutation(len(SHARES)) % 3
    arcs = heads.simulated_arcs(random, np.array([0.1, 0.5, 0.9])[kind], SHARES)
    kind = kind[[int(name[1:]) for name in arcs.relations]]
    truth = random.uniform(0.1, 0.7, (3, heads.LAYERS * heads.HEADS))[kind if linked else random.permutation(kind)]
    predictions = heads.simulated_predictions(arcs, truth, random)
    table = relation_clusters(arcs, predictions, list(range(len(SHARES))), seed)["cluster_agreement"]
    return verdicts_of_tests(np.log10(table["p"]), heads.SENTENCES)[0] == "above"


def run(runs, seed):
    random = np.random.default_rng(seed)
    return {
        "no effect: runs with the claim": np.mean([_is_claimed(random, n, linked=False) for n in range(runs)]),
        "planted: the claim is made": np.mean([_is_claimed(random, n, linked=True) for n in range(-(-runs // 10))]),
    }
