"""Simulated patching of 12, 24 and 36 items, of which two thirds are scored, through the verdicts of `patch`.

The items' gaps are skewed, and a head's change grows with the gap and has heavy tails.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.patch.shares import Shares, judged_shares

HEADS = 20


def judged_heads(random, scored, share, *, skewed=False):
    """The first head carries that `share`, and the others nothing."""
    gap = random.gamma(3, 0.6, scored)
    noise = random.gamma(4, 0.5, (HEADS, scored)) - 2 if skewed else random.standard_t(3, (HEADS, scored))
    changes = 0.1 * gap * noise
    changes[0] += share * gap
    items = pd.DataFrame({"key": np.arange(scored).astype(str), "gap": gap, "weight": 1.0, "value": ""})
    return judged_shares(pd.DataFrame(Shares(items, 0).effects(changes).columns("effect")), "effect", scored)


def run(runs, seed):
    outcomes = defaultdict(list)
    for number in range(runs):
        for items in 12, 24, 36:
            random, scored = np.random.default_rng([seed, number, items]), 2 * items // 3
            for noise in "symmetric", "skewed":
                heads = judged_heads(random, scored, 0, skewed=noise == "skewed")
                outcomes[f"false claim: {noise} noise, {items} items"].append(heads["verdict"].isin(CLEAR).any())
                outcomes[f"coverage of no effect, {items} items"] += list(~((heads["low"] > 0) | (heads["high"] < 0)))
        head = judged_heads(random, 16, 0.4).iloc[0]
        outcomes["coverage of a true effect, 24 items"].append(head["low"] <= 0.4 <= head["high"])
        outcomes["found: a head that carries 40%, 24 items"].append(head["verdict"] == Verdict.ABOVE)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
