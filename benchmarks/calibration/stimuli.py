"""Simulated 2 × 2 experiments of 8 to 40 items with six regions, through the code of `stimuli`."""

import numpy as np
import pandas as pd
from scipy import stats

from headwise.stats.small_samples import verdicts_over_items
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.stimuli.effects import across_items, effects_of

RUNS = 2000
REGIONS = 6
CONDITIONS = {a + b: {"first": a, "second": b} for a in "ab" for b in "xy"}
EFFECTS = effects_of(CONDITIONS)
SHAPES = {
    "normal": lambda random, size: random.normal(size=size),
    "heavy-tailed": lambda random, size: random.standard_t(3, size) / np.sqrt(3),
    "skewness 2": lambda random, size: random.exponential(size=size) - 1,
    "skewness 6": lambda random, size: (random.lognormal(size=size) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1)),
}
"""With a mean of 0 and a standard deviation of 1."""


def simulated_effects(random, runs, items, shape, interaction=0.0):
    """(item, run × test). An item's three effects have that shape at every region, all independently, which is the
    hardest case. `interaction`: the true one at the last region, in standard deviations."""
    own = SHAPES[shape](random, (len(EFFECTS), items, runs, REGIONS))
    own[-1, ..., -1] += interaction
    weights = pd.DataFrame([effect.weights for effect in EFFECTS])
    weights = weights.div((weights**2).sum(axis=1), axis=0)
    difficulty = random.gamma(4, 3, own.shape[1:])
    bits = {condition: difficulty + np.tensordot(weights[condition].to_numpy(), own, 1) for condition in CONDITIONS}
    return np.concatenate([effect.of(bits) for effect in EFFECTS], axis=2).reshape(items, -1)


def verdicts_by_run(tested, runs):
    columns = (tested[name].to_numpy().reshape(runs, -1) for name in ("low", "high", "p", "count"))
    return np.array([verdicts_over_items(*family) for family in zip(*columns, strict=True)])


def run(runs, seed, sizes=(8, 16, 24, 40), shapes=tuple(SHAPES)):
    shares = {}
    for items in sizes:
        random, keys = np.random.default_rng([seed, items]), list(map(str, range(items)))
        for shape in shapes:
            values = simulated_effects(random, runs, items, shape)
            tested, case = across_items(values, keys), f"{shape}, {items} items"
            shares[f"false claim: {case}"] = np.isin(verdicts_by_run(tested, runs), CLEAR).any(axis=1).mean()
            shares[f"coverage: {case}"] = ((tested["low"] <= 0) & (tested["high"] >= 0)).mean()
            if shape == "skewness 2":
                plain = verdicts_by_run(tested.assign(p=stats.ttest_1samp(values, 0).pvalue), runs)
                shares[f"for comparison, the plain t-test errs: {case}"] = np.isin(plain, CLEAR).any(axis=1).mean()
        for size in 1, 2.4:
            tested = across_items(simulated_effects(random, runs, items, "normal", -size), keys)
            found = verdicts_by_run(tested, runs)[:, -1] == Verdict.BELOW
            shares[f"found: an interaction of {size} standard deviations, {items} items"] = found.mean()
    return shares
