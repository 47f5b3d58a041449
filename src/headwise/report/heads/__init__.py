"""The page of `headwise heads`."""

from headwise.report.heads import accuracy_charts, failure_charts, profile_charts
from headwise.report.heads.examples import explorer_data
from headwise.report.heads.findings import findings
from headwise.report.heads.shown import Shown
from headwise.report.page import Content
from headwise.report.relations import gloss
from headwise.results.record import Record

__all__ = ["content", "findings"]


def content(record: Record) -> Content:
    shown = Shown(record)
    figures = {**accuracy_charts.figures(shown), **profile_charts.figures(shown), **failure_charts.figures(shown)}
    return Content(figures, {"shown": shown, "gloss": gloss}, explorer_data(shown))
