"""The order of the tasks in each run of `layers`."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.svg import Figure
from headwise.report.theme import SERIES
from headwise.report.wording import estimate

MOST_RUNS = 4 * len(SERIES)


def task_order(order: pd.DataFrame) -> Figure:
    """Runs in sevens, each seven on the same axes."""
    order = order[order["reliable"]]
    tasks, runs = list(order.groupby("task")["depth"].mean().sort_values().index), list(order["run"].unique())
    panels = []
    for start in range(0, min(len(runs), MOST_RUNS), len(SERIES)):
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
