"""The change after each kind of move, relation by relation."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, clear_or_not, interval_chart
from headwise.report.svg import Panel
from headwise.report.theme import ORANGE
from headwise.report.wording import counted, estimate, fixed, signed


def figures(scores: pd.DataFrame, titles: Mapping[str, str]) -> dict[str, list[Panel]]:
    tips = [
        f"{row.relation}, {counted(row.count, 'arc')}: {fixed(row.before)}% before, {fixed(row.after)}% after; change "
        f"{estimate(row.change, row.low, row.high, form=signed)}; offset baseline {signed(row.baseline_change)}"
        for row in scores.itertuples()
    ]
    scores = scores.assign(tip=tips)
    order = list(scores["relation"].unique())
    by_move = {title: rows for move, title in titles.items() if len(rows := scores[scores["move"] == move])}
    return {
        "changes": [_changes(rows, order, title) for title, rows in by_move.items()],
        "before_and_after": [_levels(rows, order, title) for title, rows in by_move.items()],
    }


def _changes(rows: pd.DataFrame, order: list[str], title: str) -> Panel:
    y = marks.rows("relation", order)
    x = alt.X("value:Q", scale=alt.Scale(domain=[-100, 100]), axis=alt.Axis(title="Change (points)", tickCount=5))
    series = [*clear_or_not("change", rows["verdict"]), baseline("Offset baseline", "baseline_change")]
    chart = interval_chart(rows, x, y, series, reference=0, verdicts=rows["verdict"])
    return chart.properties(title=title, width=220, height=marks.ROW * len(order))


def _levels(rows: pd.DataFrame, order: list[str], title: str) -> Panel:
    y = marks.rows("relation", order)
    series = Series("after", "after", interval=("before", "after")), baseline("before", "before", ORANGE, "diamond")
    chart = interval_chart(rows, marks.percent("value", "Arcs found (%)"), y, series)
    return chart.properties(title=title, width=220, height=marks.ROW * len(order))
