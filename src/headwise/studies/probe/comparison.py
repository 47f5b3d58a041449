"""Results of `probe` side by side."""

import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import ScoredUnits, StudyComparison, means


class Comparison(StudyComparison):
    incidental = ("min_arcs", "every_k", "resilience", "untrained", "word_blind", "signal", "direction")

    def headlines(self, record: Record) -> pd.DataFrame:
        scores = record.tables["probe_scores"].query("relation == 'all'")
        return scores.assign(part=scores["signal"], metric="uas", value=scores["accuracy"])

    def scored(self, record: Record) -> list[ScoredUnits]:
        sentences = record.tables["sentence_scores"]
        return [means("", sentences.assign(part=sentences["signal"], metric="uas", sum=100 * sentences["correct"]))]
