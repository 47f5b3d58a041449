"""The page of `headwise heads`."""

from itertools import chain

from headwise.report.page import Content
from headwise.report.relations import gloss
from headwise.results.record import Record
from headwise.studies.heads.page import breakdowns
from headwise.studies.heads.page.examples import explorer_data
from headwise.studies.heads.page.findings import findings as findings
from headwise.studies.heads.page.results import HeadsResults


def content(record: Record) -> Content:
    from headwise.studies.heads.page import accuracy_charts, failure_charts, profile_charts

    results = HeadsResults(record)
    figures = (
        figure
        for charts in (accuracy_charts, profile_charts, failure_charts)
        for figure in charts.figures(results).items()
    )
    values = {
        "results": results,
        "gloss": gloss,
        "breakdowns": breakdowns.by_field(record),
        "most_panels": breakdowns.MOST_PANELS,
    }
    return Content(chain(figures, breakdowns.figures(record)), values, explorer_data(results))
