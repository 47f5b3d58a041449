"""Results of `trees` side by side."""

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import Headline, ScoredUnits, StudyComparison, by_item
from headwise.stats.bootstrap import Estimate
from headwise.stats.items import Items
from headwise.studies.trees.measures import METRICS, Sizes, bearing_on, measure


class Comparison(StudyComparison):
    incidental = ("ranks", "untrained", "distance_only")

    def headlines(self, record: Record) -> pd.DataFrame:
        """With several test treebanks, each is a part."""
        best = record.tables["best_scores"].query("main")
        return best.assign(part=best["test"] if best["test"].nunique() > 1 else "all")

    def scored(self, record: Record) -> list[ScoredUnits]:
        tests = record.tables["sentence_scores"].groupby("test", sort=False)
        return [_scored(str(test) if len(tests) > 1 else "all", sentences) for test, sentences in tests]


def _scored(part: str, sentences: pd.DataFrame) -> ScoredUnits:
    arcs, lengths = sentences["arcs"].to_numpy(), sentences["length"].to_numpy()
    metrics = [metric for metric in METRICS if metric in sentences]

    def estimate(rows: np.ndarray, items: Items, seed: int) -> dict[Headline, Estimate]:
        sizes = Sizes(arcs[rows], lengths[rows], items)
        found = {metric: measure(metric, sentences[[metric]].to_numpy()[rows], sizes, seed) for metric in metrics}
        return {(part, metric): one.map(lambda columns: columns[..., 0]) for metric, one in found.items()}

    def units(rows: np.ndarray, items: Items) -> dict[Headline, int]:
        return {(part, metric): bearing_on(metric, Sizes(arcs[rows], lengths[rows], items)) for metric in metrics}

    return by_item("" if part == "all" else part, sentences["key"], estimate, units)
