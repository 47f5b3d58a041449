"""The page of `headwise compare`."""

from dataclasses import replace

from headwise.comparison.page.findings import findings as findings
from headwise.report.page import Content
from headwise.results.record import Record
from headwise.runs.compared import ComparedRuns


def content(record: Record) -> Content:
    from headwise.comparison.page.charts import figures

    compared = ComparedRuns(record)
    added = (
        compared.study.module("page.comparison").content(compared)
        if compared.comparison.has_page
        else Content({}, {}, {})
    )
    return replace(
        added, figures=figures(compared) | dict(added.figures), values={"compared": compared, **added.values}
    )
