"""The page of `headwise questions`."""

from typing import Any

from headwise.report.answers import shares_of, wrong_answers
from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR
from headwise.studies.questions.page.findings import asked_cases, judged_differences, leading_metric
from headwise.studies.questions.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.questions.page.charts import score_figures

    tables = record.tables
    n_relations = tables["relation_scores"]["relation"].nunique() if "relation_scores" in tables else 0
    values: dict[str, Any] = {
        "left_out": {"by_relation": shown_of(MOST_SHOWN, n_relations, "relations", "relation_scores")},
        "shares": shares_of(tables["answers"]),
        "clear": CLEAR,
    }
    if "group_scores" in tables:
        values["differences"] = judged_differences(record).sort_values("metric", ascending=False, kind="stable")
        values["exact_leads"] = leading_metric(values["differences"]) == "exact_match"
        values["means"] = tables["group_scores"].set_index(["relation", "metric", "group"])["value"].to_dict()
    if "cases" in tables:
        values["asked"] = asked_cases(record)
    return Content(score_figures(record), values, wrong_answers(tables["answers"], tables["contexts"]))
