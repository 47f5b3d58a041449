"""A comparison, cut down to what its page has room for."""

import pandas as pd

from headwise.results.record import Record
from headwise.runs.presentation import presentation_of

PAIR = ["first_run", "second_run"]
MOST_RUNS = 120
MOST_PANELS = 12
MOST_OF_A_KIND = 3
"""Findings."""


class ComparedRuns:
    def __init__(self, record: Record) -> None:
        compared = {"study": record.run["settings"]["study"], "plugin": record.run.get("compared_plugin")}
        self.study = presentation_of(compared)
        self.comparison = self.study.module("comparison").Comparison
        self.tables, self.runs = record.tables, record.tables["runs"]
        self.names = list(self.runs["run"][:MOST_RUNS])
        self.metrics = self.metrics_of(self.tables["headlines"])
        self.main = self.metrics[:1] if self.comparison.by_relation else self.metrics

    def title(self, part: str, metric: str) -> str:
        label = self.study.metric(metric).label
        return label[0].upper() + label[1:] if part == "all" else f"{part}: {label}"

    def axis_title(self, metric: str, *, difference: bool = False) -> str:
        unit = self.study.metric(metric).unit
        if difference:
            return f"Difference ({'points' if unit == '%' else unit})"
        label = self.title("all", metric)
        return label if f"({unit})" in label else f"{label} ({unit})"

    def digits(self, metric: str) -> int:
        return self.study.metric(metric).digits

    def table(self, name: str) -> pd.DataFrame:
        table = self.tables[name]
        return table[
            table[[column for column in ("run", "first_run", "second_run") if column in table]]
            .isin(self.names)
            .all(axis=1)
        ]

    @staticmethod
    def metrics_of(table: pd.DataFrame) -> list[tuple[str, str]]:
        """Those that most runs have come first."""
        sizes = table.groupby(["part", "metric"], sort=False).size()
        return list(sizes.sort_values(ascending=False, kind="stable").index)

    def of(self, name: str, part: str, metric: str) -> pd.DataFrame:
        table = self.table(name)
        return table[(table["part"] == part) & (table["metric"] == metric)]
