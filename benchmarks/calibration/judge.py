"""Simulated judgements with known accuracies, through the code of `judge`. An item's four rows err together."""

from collections import defaultdict

import numpy as np
import pandas as pd

from headwise.stats.verdicts import CLEAR
from headwise.studies.judge import claims, scores

ITEMS, ROWS = 60, 4
BASELINES = {"window": 0.4, "baseline": 0.45, "shorter": 0.5}
"""The true share of pairs with an attractor that each gets right."""


def simulated_judgements(random, accuracy, **stronger):
    item = np.arange(ITEMS).repeat(ROWS)

    def right(share):
        luck = np.where(random.random(len(item)) < 0.8, random.random(ITEMS)[item], random.random(len(item)))
        return luck < share

    outcomes = {name: right(share) for name, share in (BASELINES | stronger).items()}
    pieces = {"good_pieces": 5, "bad_pieces": np.where(outcomes.pop("shorter"), 6, 4)}
    about = {"key": item, "paradigm": "p", "phenomenon": "p", "distance": np.nan, "attractors": 1, "tie": False}
    return pd.DataFrame({"correct": right(accuracy), **outcomes, **pieces, **about})


def with_attractors(judgements, seed):
    return scores.attractor_tables(judgements, seed)["attractor_scores"].iloc[0]


def overall_verdict(judgements, seed):
    total = scores.tables(judgements, seed)["judge_scores"][:1]
    return claims.against_all(claims.with_chance(total))["verdict"].item()


def run(runs, seed):
    outcomes = defaultdict(list)
    for number in range(runs):
        random = np.random.default_rng([seed, number])
        row = with_attractors(simulated_judgements(random, 0.85), number)
        outcomes["coverage of the accuracy"].append(row["low"] <= 85 <= row["high"])
        for name, share in BASELINES.items():
            covered = row[f"over_{name}_low"] <= 85 - 100 * share <= row[f"over_{name}_high"]
            outcomes["coverage of the gain over a baseline"].append(covered)
        outcomes["found: a model at 85% is above every baseline"].append(row["verdict"] == "above")

        row = with_attractors(simulated_judgements(random, 0.8, window=0.8), number)
        outcomes["false claim: a model that is as good as its window"].append(row["verdict"] in CLEAR)
        row = with_attractors(simulated_judgements(random, 0.5, window=0.2, baseline=0.2, shorter=0.2), number)
        outcomes["false claim: a model at chance, with baselines far below"].append(row["verdict"] in CLEAR)
        for name, words in ("baseline", "word frequency"), ("shorter", "the shorter sentence"):
            verdict = overall_verdict(simulated_judgements(random, 0.75, **{name: 0.75}), number)
            outcomes[f"false claim: overall, a model that is as good as {words}"].append(verdict in CLEAR)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}
