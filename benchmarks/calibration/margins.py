"""Simulated margins of 8, 16 and 24 items in four conditions, with heavy tails, through the code of `judge`."""

from collections import defaultdict

import numpy as np
import pandas as pd

from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.judge.margins import margin_scores, paradigm_differences

CONDITIONS = "abcd"


def simulated_judgements(random, items, means, *, paired=True, frequency=0.0):
    """`frequency`: how far the model follows the words' frequency, which favours the good sentence in most pairs."""
    rows = np.arange(items * len(CONDITIONS))
    item = rows % items if paired else rows
    log_odds = random.normal(0.5, 1, len(rows))[item]
    margin = np.repeat(means, items) + random.normal(0, 1, len(rows))[item] + random.standard_t(3, len(rows)) / 2
    margin += frequency * log_odds
    paradigm = np.repeat(list(CONDITIONS), items)
    about = {"key": item, "paradigm": paradigm, "phenomenon": "p", "good": "it is", "bad": "it are"}
    scores = {"margin": margin, "correct": margin > 0, "baseline": log_odds > 0, "good_pieces": 2, "bad_pieces": 2}
    return pd.DataFrame(about | scores)


def run(runs, seed):
    outcomes = defaultdict(list)
    for number in range(runs):
        for items in 8, 16, 24:
            random = np.random.default_rng([seed, number, items])
            for kind in "paired", "unpaired":
                judgements = simulated_judgements(random, items, [4] * 4, paired=kind == "paired")
                table = paradigm_differences(judgements, mean=False)
                outcomes[f"false claim: {kind} conditions differ, {items} items"].append(
                    table.verdict.isin(CLEAR).any()
                )
                outcomes[f"coverage of a difference, {items} items"] += list((table.low <= 0) & (table.high >= 0))
            total = margin_scores(simulated_judgements(random, items, [0] * 4)).iloc[0]
            outcomes[f"false claim: there is a margin, {items} items"].append(total.verdict in CLEAR)
        total = margin_scores(simulated_judgements(random, 24, [0] * 4, frequency=5)).iloc[0]
        beyond = total.verdict == total.unaided_verdict == Verdict.ABOVE
        outcomes["false claim: more than word frequency, for a model that follows only that"].append(beyond)
        table = paradigm_differences(simulated_judgements(random, 24, [6, 4.2, 6, 6]), mean=False)
        outcomes["found: a margin that is 1.8 smaller, 24 items"].append(table.verdict[0] == Verdict.ABOVE)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
