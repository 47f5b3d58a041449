"""Fine-tunings for similarity side by side."""

from functools import partial

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import Headline, ScoredUnits, StudyComparison, by_item, split_scores
from headwise.stats.bootstrap import Estimate, content_key
from headwise.stats.correlation import resampled_correlations
from headwise.stats.items import Items


class Comparison(StudyComparison):
    def headlines(self, record: Record) -> pd.DataFrame:
        return split_scores(record)

    def scored(self, record: Record) -> list[ScoredUnits]:
        def estimate(
            split: str, both: np.ndarray, rows: np.ndarray, items: Items, seed: int
        ) -> dict[Headline, Estimate]:
            found = resampled_correlations(both[rows, 0], both[rows, 1], items.numbers, seed)
            return {(split, metric): value for metric, value in found.items()}

        scored = []
        for split, pairs in reversed(list(record.tables["predictions"].groupby("split"))):
            keys = map(content_key, pairs["first"], pairs["second"], pairs["gold"])
            items = Items.of(keys, map(frozenset, zip(pairs["first"], pairs["second"], strict=True)))
            scored.append(by_item(split, items.keys, partial(estimate, split, pairs[["gold", "predicted"]].to_numpy())))
        return scored
