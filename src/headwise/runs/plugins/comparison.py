"""Results of a study in another package, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.results.record import Record
from headwise.runs.plugins.scores import means_by_item
from headwise.runs.study_comparison import ScoredUnits, StudyComparison


class Comparison(StudyComparison):
    def __init__(self, runs: Sequence[Mapping[str, Any]], seed: int = 0, **view: str | None) -> None:
        super().__init__(runs, seed, **view)
        if len({(run["plugin"]["version"], run["plugin"]["code_sha256"]) for run in runs}) > 1:
            self.notes.append("The study's code changed between the runs, which may be the cause of any difference.")

    def headlines(self, record: Record) -> pd.DataFrame:
        return record.tables["summary"]

    def scored(self, record: Record) -> list[ScoredUnits]:
        names = [metric["name"] for metric in record.run["plugin"]["metrics"]]
        return [means_by_item(record.tables["scores"], names)]
