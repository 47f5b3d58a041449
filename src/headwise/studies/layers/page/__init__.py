"""The page of `headwise layers`."""

from headwise.report.page import Content
from headwise.results.record import Record
from headwise.studies.layers.page.edges import edges_data
from headwise.studies.layers.page.findings import by_depth
from headwise.studies.layers.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.layers.page.charts import figures

    return Content(figures(record), {"summary": by_depth(record)}, edges_data(record))
