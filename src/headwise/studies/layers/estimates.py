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


def unbeaten_baseline(summary: pd.DataFrame) -> pd.Series:
    """For each task of a judged summary, `majority` or `lookup` if the probe with all layers does not beat it, or "".

    Where it beats neither, this is the stronger.
    """
    behind_lookup = summary["f1_last"] <= summary["f1_lookup"]
    behind_majority = (summary["over_majority"] <= 0) | (summary["over_majority_verdict"] == Verdict.UNCLEAR)
    lookup_is_stronger = summary["f1_lookup"] > summary["f1_majority"]
    by_majority = behind_majority & ~(behind_lookup & lookup_is_stronger)
    return pd.Series(np.select([by_majority, behind_lookup], ["majority", "lookup"], ""), summary.index)


def judged_summary(tables: Mapping[str, pd.DataFrame], last_layer: int) -> pd.DataFrame:
    """`layer_summary` with `sentences`, its verdicts and `reliable`. The tasks are one family for each verdict.

    A model that sees no words gains from its layers too, but does not beat the baselines.
    """
    summary, by_task = tables["layer_summary"], tables["sentence_scores"].groupby("task")["seed"]
    summary = summary.assign(sentences=summary["task"].map(by_task.size() // by_task.nunique()))
    for name in "gain", "over_majority":
        summary = judged(summary, name, summary["sentences"], f"{name}_")
    gains, beats_baselines = summary["gain_verdict"] == Verdict.ABOVE, unbeaten_baseline(summary) == ""
    return summary.assign(reliable=gains & beats_baselines & summary["expected_layer"].between(1, last_layer))
