"""What the page of `compare` adds for results of `layers`."""

from collections.abc import Iterator
from pathlib import Path

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.page import Content
from headwise.report.svg import Figure
from headwise.report.theme import SERIES
from headwise.report.wording import between, estimate, fixed, listing
from headwise.runs.compared import MOST_OF_A_KIND, ComparedRuns


def content(compared: ComparedRuns) -> Content:
    figures = {"task_order": _task_order(compared.table("task_order"))}
    return Content(figures, {}, {}, Path(__file__).with_name("comparison.html.j2"))


def findings(compared: ComparedRuns) -> Iterator[str]:
    order, agreement = compared.tables["task_order"], compared.tables["correlations"]
    for run, rows in list(order[order["reliable"]].groupby("run", sort=False))[:MOST_OF_A_KIND]:
        depths = (f"{r.depth:.0f}% for {r.task} ({between(r.low, r.high, 0)})" for r in rows.itertuples())
        yield f"As a share of the model's depth, the expected layer of {run} is {listing(depths, 9)}."
    rho = agreement[["correlation", "low", "high"]] / 100
    if len(rho) == 1:
        r, low, high = rho.iloc[0]
        yield f"The two runs' orders of the tasks correlate at Spearman's r = {estimate(r, low, high, 2)}."
    elif len(rho):
        values = rho["correlation"]
        median, span = fixed(values.median(), 2), between(values.min(), values.max(), 2)
        yield f"Two runs' orders of the tasks correlate at a median Spearman's r = {median}, and range from {span}."
    if unreliable := (~order["reliable"]).sum():
        yield f"No depth can be given in {unreliable} of {len(order)} cases, and those are left out of the order."


def _task_order(order: pd.DataFrame) -> Figure:
    """Runs in sevens, each seven on the same axes."""
    order = order[order["reliable"]]
    tasks, runs = list(order.groupby("task")["depth"].mean().sort_values().index), list(order["run"].unique())
    panels = []
    for start in range(0, min(len(runs), 4 * len(SERIES)), len(SERIES)):
        styles = dict(zip(runs[start:], SERIES, strict=False))
        x, y, layers = (
            marks.percent("depth", "Expected layer, as a share of the depth (%)"),
            marks.rows("task", tasks),
            [],
        )
        for at, (run, (colour, _)) in enumerate(styles.items()):
            of_run = order[order["run"] == run].assign(series=run)
            of_run["tip"] = [f"{run}, {r.task}: {estimate(r.depth, r.low, r.high)}" for r in of_run.itertuples()]
            for chart in marks.whiskers(of_run, y, colour), marks.dots(of_run, x, y, styles, columns=1):
                chart.mark.yOffset = 7 * (at - (len(styles) - 1) / 2)
                layers.append(chart)
        panels.append(alt.layer(*layers).properties(width=380, height=alt.Step(14 + 7 * len(styles))))
    return panels
