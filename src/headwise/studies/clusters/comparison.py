"""Results of `clusters` side by side: each feature in the layer where it shows most."""

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.comparing import HEADLINE, Headline, Scored, StudyComparison, rows_by_key
from headwise.stats.bootstrap import RESAMPLES, Estimate, content_key
from headwise.stats.clustering import NOISE
from headwise.stats.ranks import kruskal_wallis


class Comparison(StudyComparison):
    incidental = ("pattern", "pattern_count", "projection", "spacy")
    of_the_corpus = ("parser",)

    def headlines(self, record: Record) -> pd.DataFrame:
        rows = []
        for peak in _peaks(record).itertuples():
            rows += [(peak.feature, "effect_size", peak.effect_size, np.nan, np.nan)]
            rows += [(peak.feature, "depth", 100 * peak.layer / record.run["model"]["layers"], np.nan, np.nan)]
        return pd.DataFrame(rows, columns=HEADLINE)

    def scored(self, record: Record) -> list[Scored]:
        pairs, columns = record.tables["pairs"], {}
        for peak in _peaks(record).itertuples():
            codes = record.tables["codes"].query(f"layer == {peak.layer}")
            columns[peak.feature] = codes[peak.feature].to_numpy(float), codes["cluster"].to_numpy()

        def estimate(rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
            draws = np.random.default_rng(seed).choice(rows, (RESAMPLES, len(rows)))
            return {
                (feature, "effect_size"): Estimate(
                    np.array(_effect(*both, rows)), np.array([_effect(*both, d) for d in draws])
                )
                for feature, both in columns.items()
            }

        return [
            Scored("", rows_by_key(map(content_key, pairs["first"], pairs["second"], pairs["similarity"])), estimate)
        ]


def _peaks(record: Record) -> pd.DataFrame:
    tests = record.tables["cluster_tests"].dropna(subset="effect_size")
    return tests.loc[tests.groupby("feature", sort=False)["effect_size"].idxmax()]


def _effect(values: np.ndarray, clusters: np.ndarray, rows: np.ndarray) -> float:
    rows = rows[(clusters[rows] != NOISE) & ~np.isnan(values[rows])]
    return kruskal_wallis(values[rows], clusters[rows]).effect_size
