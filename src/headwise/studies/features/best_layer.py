"""A score in the best layer, with that layer chosen on other lemmas or sentences than those that are scored."""

import pandas as pd

from headwise.stats.bootstrap import Estimate
from headwise.stats.bootstrap_after_choice import Resamples


def best_accuracy(lemma_scores: pd.DataFrame, seed: int) -> Estimate:
    """From one feature's rows of the table `lemma_scores`."""
    return _best(lemma_scores.assign(unit=lemma_scores["lemma"], score=100 * lemma_scores["right"]), "words", seed)


def best_effect(pair_scores: pd.DataFrame, seed: int) -> Estimate:
    """From one feature's rows of the table `pair_scores`."""
    rows = pair_scores[pair_scores["edit"] == "controller"]
    before, after = rows["good_before"] - rows["bad_before"], rows["good_after"] - rows["bad_after"]
    return _best(rows.assign(unit=rows["key"], score=before - after, whole=2 * before), "whole", seed)


def _best(rows: pd.DataFrame, denominator: str, seed: int) -> Estimate:
    sums = rows.groupby(["unit", "layer"])[["score", denominator]].sum().unstack("layer")
    scores, counts = sums["score"].to_numpy(), sums[denominator].to_numpy()[:, 0]
    return Resamples.of(len(sums), seed).choose(scores, counts, pd.RangeIndex(len(sums)).to_numpy()).mean
