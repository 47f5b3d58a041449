"""The page of `headwise clusters`."""

from headwise.report.clusters.charts import figures
from headwise.report.clusters.explorer import explorer_data
from headwise.report.clusters.findings import findings
from headwise.report.clusters.shown import ALGORITHMS, Shown
from headwise.report.page import Content
from headwise.results.record import Record

__all__ = ["content", "findings"]


def content(record: Record) -> Content:
    shown = Shown(record)
    return Content(figures(shown), {"shown": shown, "algorithms": ALGORITHMS}, explorer_data(shown))
