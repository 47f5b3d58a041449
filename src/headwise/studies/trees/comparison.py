"""Results of `trees` side by side."""

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.runs.comparing import Headline, Scored, StudyComparison, rows_by_key
from headwise.stats.bootstrap import Estimate
from headwise.studies.trees.measures import METRICS, bearing_on, measure


class Comparison(StudyComparison):
    incidental = ("ranks", "untrained")

    def headlines(self, record: Record) -> pd.DataFrame:
        """With several test treebanks, each is a part."""
        best = record.tables["best_scores"].query("main")
        return best.assign(part=best["test"] if best["test"].nunique() > 1 else "all")

    def scored(self, record: Record) -> list[Scored]:
        tests = record.tables["sentence_scores"].groupby("test", sort=False)
        return [_scored(str(test) if len(tests) > 1 else "all", sentences) for test, sentences in tests]


def _scored(part: str, sentences: pd.DataFrame) -> Scored:
    arcs, lengths = sentences["arcs"].to_numpy(), sentences["length"].to_numpy()

    def estimate(rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
        found = {m: measure(m, sentences[[m]].to_numpy()[rows], arcs[rows], lengths[rows], seed) for m in METRICS}
        return {(part, metric): one.map(lambda columns: columns[..., 0]) for metric, one in found.items()}

    def units(rows: np.ndarray) -> dict[Headline, int]:
        return {(part, metric): bearing_on(metric, arcs[rows], lengths[rows]) for metric in METRICS}

    return Scored("" if part == "all" else part, rows_by_key(sentences["key"]), estimate, units)
