"""F1 with its uncertainty, and whether a task's gain from depth is sure enough to give it a depth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import RESAMPLES, Estimate, resampled_sums
from headwise.stats.verdicts import Verdict, judged
from headwise.studies.layers.measures import f1


def f1_over_seeds(counts: np.ndarray, seed: int) -> Estimate:
    """Each probe's mean F1, from (sentence, seed, probe, 3) counts. A resample draws sentences, and the seeds' luck."""
    sums = resampled_sums(counts.reshape(len(counts), -1), seed)
    by_seed = f1(sums.value.reshape(counts.shape[1:]))
    draws = f1(sums.draws.reshape(RESAMPLES, *counts.shape[1:])).mean(1)
    if (n := len(by_seed)) > 1:
        # Resampling a few seeds would understate their spread. These weights give their mean Student's t instead.
        random = np.random.default_rng([seed, n])
        weights = random.normal(size=(RESAMPLES, n)) / np.sqrt(n * random.chisquare(n - 1, (RESAMPLES, 1)))
        draws = (draws + weights @ (by_seed - by_seed.mean(0))).clip(0, 100)
    return Estimate(by_seed.mean(0), draws)


def probed_layers(tables: Mapping[str, pd.DataFrame]) -> list[int]:
    """From 0 to the model's last, perhaps with gaps."""
    return tables["layer_scores"]["layer"].unique().tolist()


def behind_lookup(summary: pd.DataFrame) -> pd.Series:
    return summary["f1_last"] <= summary["f1_lookup"]


def judged_summary(tables: Mapping[str, pd.DataFrame], last_layer: int) -> pd.DataFrame:
    """`layer_summary` with `sentences`, `gain_verdict` and `reliable`. The tasks' gains are one family.

    A model that sees no words gains from its layers too, but stays below the lookup baseline.
    """
    summary, by_task = tables["layer_summary"], tables["sentence_scores"].groupby("task")["seed"]
    sentences = summary["task"].map(by_task.size() // by_task.nunique())
    summary = judged(summary.assign(sentences=sentences), "gain", sentences, "gain_")
    gains = summary["gain_verdict"] == Verdict.ABOVE
    return summary.assign(reliable=gains & ~behind_lookup(summary) & summary["expected_layer"].between(1, last_layer))
