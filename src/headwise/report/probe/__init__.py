"""The page of `headwise probe`."""

from headwise.report.page import Content
from headwise.report.probe.charts import figures
from headwise.report.probe.findings import findings
from headwise.report.probe.shown import Shown
from headwise.results.record import Record

__all__ = ["content", "findings"]


def content(record: Record) -> Content:
    shown = Shown(record)
    return Content(figures(shown), {"shown": shown}, {})
