"""The page of `headwise questions`."""

from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.studies.questions.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.questions.page.charts import score_figures

    tables = record.tables
    n_relations = tables["relation_scores"]["relation"].nunique() if "relation_scores" in tables else 0
    left_out = {"scores": shown_of(MOST_SHOWN - 1, n_relations, "relations", "relation_scores")}
    return Content(score_figures(record), {"left_out": left_out}, wrong_answers(tables["answers"], tables["contexts"]))
