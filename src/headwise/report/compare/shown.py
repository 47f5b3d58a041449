"""A comparison, cut down to what its page has room for."""

import pandas as pd

from headwise.report.training import METRICS
from headwise.report.wording import counted
from headwise.results.record import Record

MOST_RUNS = 120
MOST_PANELS = 12
_NAMES = METRICS | {
    "gain": "gain over the baseline",
    "uas": "UAS",
    "f1_difference": "F1, grandparent less control",
    "f1_first": "F1 at layer 0",
    "f1_last": "F1 at the last layer",
    "depth": "relative depth (%)",
    "effect_size": "largest ε²",
}


def title(part: str, metric: str) -> str:
    most = metric.removeprefix("over_random_")
    name = f"harm over random, {counted(int(most), 'head')} off" if most.isdecimal() else _NAMES[metric]
    return name[0].upper() + name[1:] if part == "all" else f"{part}: {name}"


def digits(metric: str) -> int:
    return 2 if metric.startswith(("over_random", "effect_size")) else 1


class Shown:
    title, digits = staticmethod(title), staticmethod(digits)

    def __init__(self, record: Record) -> None:
        self.tables, self.study, self.runs = record.tables, record.run["settings"]["study"], record.tables["runs"]
        self.names = list(self.runs["run"][:MOST_RUNS])
        self.metrics = self.metrics_of(self.tables["headlines"])
        self.main = self.metrics[:1] if self.study in ("heads", "ablate") else self.metrics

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

    @property
    def first_pair(self) -> tuple[str, str]:
        return self.names[0], self.names[1]
