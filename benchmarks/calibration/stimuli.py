"""Simulated 2 × 2 experiments of 8 to 40 items with six regions, through the code of `stimuli`."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import stats

from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.stimuli.effects import across_items, effects_of, with_verdicts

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


def simulated_effects(random, items, shape, interaction=0.0):
    """Each item's three effects have that shape at every region, all independently, which is the hardest case.

    `interaction`: the true one at the last region, in standard deviations.
    """
    own = SHAPES[shape](random, (len(EFFECTS), items, REGIONS))
    own[-1, :, -1] += interaction
    weights = pd.DataFrame([effect.weights for effect in EFFECTS])
    weights = weights.div((weights**2).sum(axis=1), axis=0)
    difficulty = random.gamma(4, 3, (items, REGIONS))
    bits = {condition: difficulty + np.tensordot(weights[condition].to_numpy(), own, 1) for condition in CONDITIONS}
    values = np.concatenate([effect.of(bits) for effect in EFFECTS], axis=1)
    return with_verdicts(across_items(values, list(map(str, range(items))))), values


def run(runs, seed, sizes=(8, 16, 24, 40), shapes=tuple(SHAPES)):
    outcomes = defaultdict(list)
    for items in sizes:
        for number in range(runs):
            random = np.random.default_rng([seed, number, items])
            for shape in shapes:
                table, values = simulated_effects(random, items, shape)
                outcomes[f"false claim: {shape}, {items} items"].append(table["verdict"].isin(CLEAR).any())
                outcomes[f"coverage: {shape}, {items} items"] += list((table["low"] <= 0) & (table["high"] >= 0))
                if shape == "skewness 2":
                    plain = with_verdicts(table.assign(p=stats.ttest_1samp(values, 0).pvalue))
                    outcomes[f"for comparison, the plain t-test errs: {shape}, {items} items"].append(
                        plain["verdict"].isin(CLEAR).any()
                    )
            for size in 1, 2.4:
                table, _ = simulated_effects(random, items, "normal", -size)
                found = table["verdict"].iloc[-1] == Verdict.BELOW
                outcomes[f"found: an interaction of {size} standard deviations, {items} items"].append(found)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
