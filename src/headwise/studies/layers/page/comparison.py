"""What the page of `compare` adds for results of `layers`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.page import Content
from headwise.report.wording import between, estimate, fixed, listing
from headwise.runs.comparison_view import MOST_OF_A_KIND, ComparedRuns


def content(compared: ComparedRuns) -> Content:
    from headwise.studies.layers.page.comparison_charts import MOST_RUNS, task_order

    figures = {"task_order": task_order(compared.table("task_order"))}
    return Content(figures, {"most_runs": MOST_RUNS}, {}, Path(__file__).with_name("comparison.html.j2"))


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
