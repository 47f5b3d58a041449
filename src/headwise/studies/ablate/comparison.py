"""Results of `ablate` side by side, with the most heads off that all of them tried."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.errors import HeadwiseError
from headwise.results.record import Record
from headwise.runs.study_comparison import ScoredUnits, StudyComparison, means
from headwise.stats.bootstrap import content_key


class Comparison(StudyComparison):
    by_relation = True
    incidental = ("relations", "removed")
    sample = ("arcs", "the same --seed, --arcs and --relation")

    def __init__(self, runs: Sequence[Mapping[str, Any]], seed: int = 0, **view: str | None) -> None:
        super().__init__(runs, seed, **view)
        self._most = max(set.intersection(*(set(run["settings"]["removed"]) for run in runs)))
        self._metric = f"over_random_{self._most}"
        if not self._most:
            raise HeadwiseError("The results share no number of heads switched off. Run them with the same --removed.")
        if len({run["model"]["name"] for run in runs}) > 1:
            self.notes.append("Losses of different models are on one scale only if the models share their tokenizer.")

    def headlines(self, record: Record) -> pd.DataFrame:
        contrasts = record.tables["ablation_contrasts"].query(f"removed == {self._most}")
        headlines = contrasts.assign(part=contrasts["relation"], metric=self._metric, value=contrasts["over_random"])
        return headlines.sort_values("part", key=lambda parts: parts != "all", kind="stable")

    def scored(self, record: Record) -> list[ScoredUnits]:
        """Only two runs that sampled the same arcs can be paired."""
        arcs = record.tables["arc_losses"].query(f"removed == {self._most}")
        sampled = arcs.groupby("key")["position"].transform(lambda positions: content_key(sorted(positions)))
        items = arcs.assign(
            key=arcs["key"] + sampled, metric=self._metric, sum=arcs["best_loss"] - arcs["random_loss"], count=1
        )
        return [means("", pd.concat([items.assign(part="all"), items.assign(part=items["relation"])]))]
