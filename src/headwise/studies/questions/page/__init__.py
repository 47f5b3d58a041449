"""The page of `headwise questions`."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import Figure, Panel
from headwise.report.theme import BLUE, INK, ORANGE
from headwise.report.training import METRICS
from headwise.report.wording import between, fixed
from headwise.results.record import Record
from headwise.studies.questions.page.findings import findings as findings


def content(record: Record) -> Content:
    tables = record.tables
    figures: dict[str, Figure] = {}
    if "group_scores" in tables:
        figures["groups"] = [
            _dots(own, metric, grouped=True)
            for metric, own in tables["group_scores"].query("group != 'difference'").groupby("metric")
        ][::-1]
        figures["differences"] = [
            _difference(own, metric)
            for metric, own in tables["group_scores"].query("group == 'difference'").groupby("metric")
        ][::-1]
    else:
        overall = tables["scores"].assign(relation="all", count=len(tables["answers"]))
        rows = pd.concat([overall, *([tables["relation_scores"]] if "relation_scores" in tables else [])])
        figures["scores"] = [
            _dots(own.nlargest(MOST_SHOWN, "count"), metric, grouped=False) for metric, own in rows.groupby("metric")
        ][::-1]
    return Content(figures, {}, wrong_answers(tables["answers"], tables["contexts"]))


def _labelled(rows: pd.DataFrame) -> tuple[pd.DataFrame, alt.Y]:
    rows = rows.assign(row=[f"{row.relation} ({row.count:,})" for row in rows.itertuples()])
    rows["tip"] = [f"{row.relation}: {fixed(row.value)} ({between(row.low, row.high)})" for row in rows.itertuples()]
    return rows, marks.rows("row", rows["row"].unique().tolist())


def _dots(rows: pd.DataFrame, metric: str, *, grouped: bool) -> Panel:
    rows, y = _labelled(rows.assign(series=rows["group"] if grouped else "all"))
    styles = {"grandparent": (ORANGE, "diamond"), "control": (BLUE, "circle")} if grouped else {"all": (BLUE, "circle")}
    lines = [marks.whiskers(rows[rows["series"] == name], y, colour) for name, (colour, _) in styles.items()]
    dots = marks.dots(rows, marks.percent("value", METRICS[metric]), y, styles)
    offset = alt.YOffset("series:N", scale=alt.Scale(domain=list(styles), paddingOuter=0.6))
    return alt.layer(*lines, dots, width=300, height=2 * marks.ROW * rows["row"].nunique()).encode(yOffset=offset)


def _difference(rows: pd.DataFrame, metric: str) -> Panel:
    rows, y = _labelled(rows.assign(series="difference"))
    dots = marks.dots(
        rows, alt.X("value:Q", title=f"{METRICS[metric]}: grandparent − control"), y, {"difference": (INK, "circle")}
    )
    return alt.layer(
        marks.reference(x=0), marks.whiskers(rows, y, INK), dots, width=300, height=1.5 * marks.ROW * len(rows)
    )
