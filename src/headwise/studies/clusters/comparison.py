"""Results of `clusters` side by side: each feature in the layer where it shows most."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import HEADLINE, Extract, Headline, ScoredUnits, StudyComparison, rows_by_key
from headwise.stats.bootstrap import Estimate, content_key
from headwise.studies.clusters.peaks import Effects, features_and_clusters


class Comparison(StudyComparison):
    incidental = ("pattern", "pattern_count", "projection", "spacy")
    of_the_corpus = ("parser",)

    def headlines(self, record: Record) -> pd.DataFrame:
        """The depth's interval spans the layers that are not clearly below another."""
        tables, rows = record.tables, []
        order = tables["effect_order"]
        for peak in tables["feature_peaks"].itertuples():
            layers = order.loc[(order["feature"] == peak.feature) & order["may_peak"], "layer"]
            depth, low, high = 100 * np.array([peak.layer, layers.min(), layers.max()]) / record.run["model"]["layers"]
            rows += [(peak.feature, "effect_size", peak.effect_size, peak.low, peak.high)]
            rows += [(peak.feature, "depth", depth, low, high)]
        return pd.DataFrame(rows, columns=HEADLINE)

    def scored(self, record: Record) -> list[ScoredUnits]:
        pairs, (features, clusters) = record.tables["pairs"], features_and_clusters(record.tables["codes"])

        def estimate(rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
            return {
                (name, "effect_size"): Effects.of(values[rows], clusters[:, rows], seed).peak
                for name, values in features.items()
            }

        keys = map(content_key, pairs["first"], pairs["second"], pairs["similarity"])
        return [ScoredUnits("", rows_by_key(keys), estimate)]

    def tables(self, described: pd.DataFrame, extracts: Mapping[str, Extract]) -> dict[str, pd.DataFrame]:
        if any(run["settings"]["k"] is None for run in self.runs):
            self.notes.append(
                "The intervals allow for choosing each feature's layer, but take each run's clusters as given. Their "
                "number is chosen by a close vote that another seed can change, and more clusters can explain more. "
                "Give every run the same --k before you put a difference down to the models."
            )
        return {}
