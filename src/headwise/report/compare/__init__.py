"""The page of `headwise compare`."""

import pandas as pd

from headwise.report.compare import charts, heads_charts
from headwise.report.compare.findings import findings
from headwise.report.compare.shown import Shown
from headwise.report.page import Content
from headwise.results.record import Record

__all__ = ["content", "findings"]


def content(record: Record) -> Content:
    shown = Shown(record)
    if shown.study != "heads":
        return Content(charts.figures(shown), {"shown": shown}, {})
    gains = record.tables["gains"]
    values = {
        run: own[["relation", "held_out_accuracy", "gain"]].round(3).values.tolist()
        for run, own in gains.groupby("run", sort=False)
    }
    data = {"runs": list(values.items()), "pair": [pd.Index(list(values)).get_loc(run) for run in shown.first_pair]}
    return Content(charts.figures(shown) | heads_charts.figures(shown), {"shown": shown}, data)
