"""The page of `headwise layers`."""

from headwise.report.page import Content
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.studies.layers.page.edges import edges_data
from headwise.studies.layers.page.findings import by_depth
from headwise.studies.layers.page.findings import findings as findings


def content(record: Record) -> Content:
    from headwise.studies.layers.page.charts import MOST_LABELS, figures

    labels = record.tables["label_scores"].groupby("task")["label"].nunique()
    left_out = {"f1_by_label": shown_of(labels.clip(upper=MOST_LABELS).sum(), labels.sum(), "labels", "label_scores")}
    return Content(figures(record), {"summary": by_depth(record), "left_out": left_out}, edges_data(record))
