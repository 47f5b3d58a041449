"""A comparison, cut down to what its page has room for."""

import pandas as pd

from headwise.report.wording import fixed
from headwise.results.record import Record
from headwise.runs.presentation import presentation_of

PAIR = ["first_run", "second_run"]
MOST_RUNS = 120
MOST_PANELS = 12
MOST_OF_A_KIND = 3
"""Findings."""
_MOST_COLUMNS = 8
_SPLITS = {"test": "On the test set", "dev": "On the development set"}


def step_unit(revisions: pd.Series) -> str:
    """What the numbers in the revisions' names count."""
    return "epoch" if revisions.str.contains("epoch", case=False).any() else "step"


class ComparedRuns:
    def __init__(self, record: Record) -> None:
        compared = {"study": record.run["settings"]["study"], "plugin": record.run.get("compared_plugin")}
        self.study = presentation_of(compared)
        self.comparison = self.study.module("comparison").Comparison
        self.tables, self.runs = record.tables, record.tables["runs"]
        self.names = list(self.runs["run"][:MOST_RUNS])
        self.metrics = self.metrics_of(self.tables["headlines"])
        self.is_training = "scores_by_step" in self.tables
        """The page then opens as that of a training run, which shows the parts."""
        self.is_paired = not self.tables["differences"].empty
        self.study_answers = not self.is_paired and len(self.tables.get(self.comparison.unpaired_answer, ())) > 0
        """The scores cannot be tested, so the page opens with what the study itself compares."""
        main = self.metrics[:1] if self.comparison.by_relation or self.is_training else self.metrics
        self.leading = [each for each in main if not self.study.metric(each[1]).minor][:MOST_OF_A_KIND] or main[:1]
        """The scores that the findings speak of. The first is that of the answer."""
        self.main = list(dict.fromkeys([*self.leading, *main]))
        self.columns = list(dict.fromkeys([*self.leading, *self.metrics]))[:_MOST_COLUMNS]
        """The scores of the page's tables."""

    @property
    def step_unit(self) -> str:
        return step_unit(self.runs["revision"])

    def label(self, metric: str) -> str:
        """As it stands after “the”, without its unit."""
        declared = self.study.metric(metric)
        return declared.label.removesuffix(f" ({declared.unit})")

    def title(self, part: str, metric: str) -> str:
        label = self.label(metric)
        return label[0].upper() + label[1:] if part == "all" else f"{part}: {label}"

    def subject(self, part: str, metric: str) -> str:
        """How a sentence on that score begins."""
        if part == "all":
            return f"The {self.label(metric)}"
        return f"{_SPLITS.get(part, f'For {part}')}, the {self.label(metric)}"

    def amount(self, value: float, metric: str, *, difference: bool = False) -> str:
        """With its unit, where that is a word of a sentence."""
        declared = self.study.metric(metric)
        number = fixed(value, declared.digits)
        if declared.unit == "%":
            return f"{number} points" if difference else f"{number}%"
        is_spoken = declared.unit in ("bits", "nats") or (declared.unit == "points" and declared.contrast)
        return f"{number} {declared.unit}" if is_spoken else number

    def axis_title(self, metric: str, *, difference: bool = False) -> str:
        unit = self.study.metric(metric).unit
        if difference:
            return f"Difference ({'points' if unit == '%' else unit})"
        return f"{self.title('all', metric)} ({unit})"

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
        """For the runs that are drawn."""
        return _of_score(self.table(name), part, metric)

    def all_of(self, name: str, part: str, metric: str) -> pd.DataFrame:
        return _of_score(self.tables[name], part, metric)


def _of_score(table: pd.DataFrame, part: str, metric: str) -> pd.DataFrame:
    return table[(table["part"] == part) & (table["metric"] == metric)]
