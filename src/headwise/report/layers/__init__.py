"""The page of `headwise layers`."""

from headwise.report.layers.charts import figures
from headwise.report.layers.edges import edges_data
from headwise.report.layers.findings import by_depth, findings
from headwise.report.page import Content
from headwise.results.record import Record

__all__ = ["content", "findings"]


def content(record: Record) -> Content:
    return Content(figures(record), {"summary": by_depth(record)}, edges_data(record))
