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
    figures: dict[str, Figure] = {}
    if "group_scores" in tables:
        figures["groups"] = [
            _dots(of_metric, metric, grouped=True)
            for metric, of_metric in tables["group_scores"].query("group != 'difference'").groupby("metric")
        ][::-1]
        figures["differences"] = [
            _difference(of_metric, metric)
            for metric, of_metric in tables["group_scores"].query("group == 'difference'").groupby("metric")
        ][::-1]
    else:
        overall = tables["scores"].assign(relation="all", count=len(tables["answers"]))
        rows = pd.concat([overall, *([tables["relation_scores"]] if "relation_scores" in tables else [])])
        figures["scores"] = [
            _dots(of_metric.nlargest(MOST_SHOWN, "count"), metric, grouped=False)
            for metric, of_metric in rows.groupby("metric")
        ][::-1]
    return figures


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
