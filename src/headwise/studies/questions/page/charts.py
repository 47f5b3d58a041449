"""The scores by relation, and those of the cases against their controls."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, interval_chart
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import Figure, Panel
from headwise.report.theme import BLUE, INK, ORANGE
from headwise.report.training import METRICS
from headwise.report.wording import between, fixed
from headwise.results.record import Record


def score_figures(record: Record) -> dict[str, Figure]:
    tables = record.tables
    if "group_scores" in tables:
        scores = tables["group_scores"]
        groups, differences = scores.query("group != 'difference'"), scores.query("group == 'difference'")
        return {
            "groups": [_dots(rows, metric, grouped=True) for metric, rows in _f1_first(groups)],
            "differences": [_difference(rows, metric) for metric, rows in _f1_first(differences)],
        }
    overall = tables["scores"].assign(relation="all", count=len(tables["answers"]))
    by_metric = _f1_first(pd.concat([overall, tables.get("relation_scores")]))
    return {"scores": [_dots(rows.nlargest(MOST_SHOWN, "count"), metric, grouped=False) for metric, rows in by_metric]}


def _f1_first(scores: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(scores.groupby("metric"))[::-1]


def _labelled(rows: pd.DataFrame) -> tuple[pd.DataFrame, alt.Y]:
    rows = rows.assign(row=[f"{row.relation} ({row.count:,})" for row in rows.itertuples()])
    rows["tip"] = [f"{row.relation}: {fixed(row.value)} ({between(row.low, row.high)})" for row in rows.itertuples()]
    return rows, marks.rows("row", rows["row"].unique().tolist())


def _dots(rows: pd.DataFrame, metric: str, *, grouped: bool) -> Panel:
    rows, y = _labelled(rows.assign(series=rows["group"] if grouped else "all"))
    styles = {"grandparent": (ORANGE, "diamond"), "control": (BLUE, "circle")} if grouped else {"all": (BLUE, "circle")}
    series = [Series(name, "value", *style, only=rows["series"] == name) for name, style in styles.items()]
    chart = interval_chart(rows, marks.percent("value", METRICS[metric]), y, series, apart=True)
    return chart.properties(width=300, height=2 * marks.ROW * rows["row"].nunique())


def _difference(rows: pd.DataFrame, metric: str) -> Panel:
    rows, y = _labelled(rows.assign(series="difference"))
    x = alt.X("value:Q", title=f"{METRICS[metric]}: grandparent − control")
    return interval_chart(rows, x, y, [Series("difference", "value", INK)], reference=0).properties(
        width=300, height=1.5 * marks.ROW * len(rows)
    )
