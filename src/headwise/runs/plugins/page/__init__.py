"""The page of a study in another package: its findings, a chart of its metrics, and its tables."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.page import Content
from headwise.report.wording import counted, estimate, fixed, listing, shown_of
from headwise.results.record import Record
from headwise.runs.presentation import Metric, presentation_of
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import AGAINST, CLEAR, Verdict

MOST_PARTS = 40
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 30, 20, 200


def findings(record: Record) -> list[str]:
    sentences = list(record.run["plugin"]["findings"])
    for metric, rows in _by_metric(record):
        if not metric.minor:
            sentences += _findings_of(metric, rows)
    return sentences or [f"The study gives no findings. Its tables are {listing(record.tables)}."]


def _by_metric(record: Record) -> Iterator[tuple[Metric, pd.DataFrame]]:
    for metric in presentation_of(record.run).metrics:
        summary = record.tables["summary"]
        if len(rows := summary[summary["metric"] == metric.name]):
            yield metric, rows


def _findings_of(metric: Metric, rows: pd.DataFrame) -> Iterator[str]:
    if len(rows) == 1 or rows["part"].iloc[0] == "all":
        first, rows = rows.iloc[0], rows[1:]
        where = "" if first["part"] == "all" else f" for {first['part']}"
        text = f"The {metric.label}{where} is {_amount(metric, first)}"
        if first["sentences"] < ENOUGH_SENTENCES:
            text += f", from {counted(first['sentences'], 'item')}, which is too few for an interval"
        elif first["verdict"] in AGAINST:
            text += f", which is {AGAINST[first['verdict']]} 0"
        yield f"{text}."
    ranked = rows[rows["sentences"] >= ENOUGH_SENTENCES].sort_values("value", kind="stable")
    if ranked["value"].nunique() > 1:
        lowest, highest = (_extreme(metric, ranked, value) for value in ranked["value"].iloc[[0, -1]])
        among = "" if len(ranked) == len(rows) else f", among the parts with at least {ENOUGH_SENTENCES} items"
        yield f"The {metric.label} runs from {lowest} to {highest}{among}."
    elif len(ranked):
        yield f"The {metric.label} is {fixed(ranked['value'].iloc[0], metric.digits)} for {listing(ranked['part'])}."
    elif len(rows):
        yield f"No single part has the {ENOUGH_SENTENCES} items that an interval of the {metric.label} needs."
    for verdict in (*CLEAR, Verdict.UNCLEAR):
        if parts := listing(rows.loc[rows["verdict"] == verdict, "part"], 8):
            yield f"The {metric.label} is {AGAINST[verdict]} 0 for {parts}."


def _extreme(metric: Metric, rows: pd.DataFrame, value: float) -> str:
    """Parts that tie are all named, and without an interval, since each has its own."""
    tied = rows[rows["value"] == value]
    shown = tied if len(tied) == 1 else tied.assign(low=float("nan"))
    return f"{_amount(metric, shown.iloc[0])} for {listing(tied['part'])}"


def _amount(metric: Metric, row: pd.Series) -> str:
    unit = "%" if metric.unit == "%" else f" {metric.unit}".rstrip()
    return estimate(
        row["value"], row["low"], row["high"], metric.digits, lambda value, digits: fixed(value, digits) + unit
    )


def content(record: Record) -> Content:
    from headwise.runs.plugins.page.charts import panel

    by_metric = list(_by_metric(record))
    figures = {"summary": [panel(metric, rows[:MOST_PARTS]) for metric, rows in by_metric]} if by_metric else {}
    parts = max((len(rows) for _, rows in by_metric), default=0)
    first = [name for name in ("summary", "scores") if name in record.tables]
    others = [name for name, table in record.tables.items() if name not in first and len(table)]
    values = {
        "plugin": record.run["plugin"],
        "shown_tables": {name: _shown(name, record.tables[name]) for name in first + others},
        "left_out": {"summary": shown_of(MOST_PARTS, parts, "parts", "summary")},
        "enough": ENOUGH_SENTENCES,
    }
    return Content(figures, values, {})


def _shown(name: str, table: pd.DataFrame) -> dict[str, Any]:
    """Files are named in the tables alone, since a page is passed around."""
    table = table.drop(columns={"scores": ["key"], "skipped": ["file"], "copies": ["file"]}.get(name, []))
    part = table.iloc[:MOST_ROWS, :MOST_COLUMNS]
    notices = shown_of(MOST_ROWS, len(table), "rows", name), shown_of(MOST_COLUMNS, table.shape[1], "columns", name)
    rows = [list(map(_cell, row)) for row in part.itertuples(index=False)]
    return {"columns": list(part.columns), "rows": rows, "notice": " ".join(notices)}


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2g}".replace("-", "−") if 0 < abs(value) < 0.01 else fixed(value, 3)
    text = str(value)
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"


def paper(record: Record) -> dict[str, Any]:
    """In the place of a `paper.toml`. The author's words are filled in as values, so that they are escaped."""
    tables = [
        {
            "name": "summary",
            "label": metric.name,
            "caption": rf"The << run.plugin.metrics[{at}].label >> (<< run.plugin.metrics[{at}].unit >>). "
            r"Brackets hold 95\% intervals, not corrected for multiple tests.",
            "rows": {"metric": [metric.name]},
            "digits": metric.digits,
            "columns": {"Part": "part", "Items": "sentences", "Mean": "value low high"},
        }
        for at, metric in enumerate(presentation_of(record.run).metrics)
    ]
    return {"method": _METHOD, "tables": tables}


_METHOD = r"""
The study was << run.study >><% if run.plugin.package %>, from the package << run.plugin.package >> << run.plugin.version >><% endif %>.
<< run.plugin.method >>
<% if "summary" in tables %>Intervals are 95\%, from 1,000 bootstrap resamples of whole items \citep{efron1979}.<% endif %>
<% if "copies" in tables %>Repeated items were used once.<% endif %>
"""  # noqa: E501
