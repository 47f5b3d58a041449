"""One metric's means, with their intervals."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, clear_or_not, interval_chart
from headwise.report.svg import Panel
from headwise.report.wording import estimate
from headwise.runs.presentation import Metric


def panel(metric: Metric, rows: pd.DataFrame) -> Panel:
    tips = [f"{row.part}: {estimate(row.value, row.low, row.high, metric.digits)}" for row in rows.itertuples()]
    x = alt.X("value:Q", title=metric.unit, scale=alt.Scale(zero=metric.contrast), axis=alt.Axis(tickCount=5))
    series = clear_or_not("value", rows["verdict"]) if metric.contrast else [Series("Mean", "value")]
    y, reference = marks.rows("part", list(rows["part"])), 0 if metric.contrast else None
    chart = interval_chart(rows.assign(tip=tips), x, y, series, reference=reference)
    title = alt.Title(metric.label[:1].upper() + metric.label[1:], limit=300)
    return chart.properties(title=title, width=240, height=alt.Step(marks.ROW))
