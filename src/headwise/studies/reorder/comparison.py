"""Results of `reorder` side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import ScoredUnits, StudyComparison, means
from headwise.stats.bootstrap import content_key


class Comparison(StudyComparison):
    by_relation = True
    incidental = ("relations",)
    sample = ("moves", "the same --seed, --passes and --relation")

    def __init__(self, runs: Sequence[Mapping[str, Any]], seed: int = 0, **view: str | None) -> None:
        super().__init__(runs, seed, **view)
        self.notes.append("The interval of a difference between two runs takes each run's choice of heads as given.")

    def headlines(self, record: Record) -> pd.DataFrame:
        return record.tables["reorder_scores"].rename(columns={"relation": "part", "move": "metric", "change": "value"})

    def scored(self, record: Record) -> list[ScoredUnits]:
        """Only two runs that made the same moves in a sentence can be paired on it."""
        arcs = record.tables["moved_arcs"]
        moves = arcs["move"] + arcs["position_before"].astype(str) + arcs["words_after"]
        made = moves.groupby(arcs["key"]).transform(lambda in_sentence: content_key(sorted(in_sentence)))
        change = 100 * (arcs["hit_after"].astype(int) - arcs["hit_before"].astype(int))
        items = arcs.assign(key=arcs["key"] + made, metric=arcs["move"], sum=change, count=1)
        return [means("", pd.concat([items.assign(part="all"), items.assign(part=items["relation"])]))]
