"""The change after each kind of move, relation by relation."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREY, INK, ORANGE
from headwise.report.wording import counted, estimate, fixed, signed
from headwise.stats.verdicts import CLEAR, Verdict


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
    series = {"clear change": (BLUE, "circle"), "not clear": (GREY, "diamond"), "offset baseline": (INK, marks.BAR)}
    head = rows.assign(series=["clear change" if verdict in CLEAR else "not clear" for verdict in rows["verdict"]])
    points = pd.concat(
        [rows.assign(series="offset baseline", value=rows["baseline_change"]), head.assign(value=rows["change"])]
    )
    intervals = marks.whiskers(rows[rows["verdict"] != Verdict.NONE], y, GREY)
    layers = marks.reference(x=0), intervals, marks.dots(points, x, y, series, columns=2)
    return alt.layer(*layers, title=title, width=220, height=marks.ROW * len(order))


def _levels(rows: pd.DataFrame, order: list[str], title: str) -> Panel:
    y = marks.rows("relation", order)
    span = marks.whiskers(rows, y, GREY, "before", "after").mark_rule(color=GREY, aria=False)
    series = {"before": ("before", ORANGE, "diamond"), "after": ("after", BLUE, "circle")}
    dots = marks.columns_as_dots(rows, "Arcs found (%)", y, series)
    return alt.layer(span, dots, title=title, width=220, height=marks.ROW * len(order))
