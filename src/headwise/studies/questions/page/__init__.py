"""The page of `headwise questions`."""

from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.results.record import Record
from headwise.studies.questions.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.questions.page.charts import score_figures

    tables = record.tables
    return Content(score_figures(record), {}, wrong_answers(tables["answers"], tables["contexts"]))
