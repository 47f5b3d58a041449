"""The page of `headwise compare`. If the runs are checkpoints, it opens as the page of a training run."""

from dataclasses import replace

from headwise.comparison.page.findings import findings_on_runs
from headwise.learning.page import content_of
from headwise.learning.page.findings import findings_of
from headwise.learning.page.tracks import tracks_of
from headwise.report.findings import Finding
from headwise.report.page import Content
from headwise.report.svg import Figure
from headwise.results.record import Record
from headwise.runs.comparison_view import MOST_RUNS, ComparedRuns

_WITHOUT_LOSS = {
    "step": "The training loss is not shown, because the checkpoints have no trainer_state.json that logs it.",
    "epoch": "The training loss is not shown, because the checkpoints are named by their epochs and not their steps.",
}


def findings(record: Record) -> list[Finding]:
    compared = ComparedRuns(record)
    on_runs = findings_on_runs(compared)
    if not (tracks := tracks_of(record, compared.step_unit)):
        return on_runs
    on_training = findings_of(tracks, _WITHOUT_LOSS[compared.step_unit])
    return [*on_training, *(replace(finding, minor=True) for finding in on_runs)]


def content(record: Record) -> Content:
    from headwise.comparison.page.charts import figures, left_out

    compared = ComparedRuns(record)
    without_loss, parts = _WITHOUT_LOSS[compared.step_unit], [Content(figures(compared), {}, {})]
    if tracks := tracks_of(record, compared.step_unit):
        parts.insert(0, content_of(record, tracks, without_loss))
    if compared.comparison.has_page:
        parts.append(compared.study.module("page.comparison").content(compared))
    drawn, notices = dict[str, Figure](), left_out(compared)
    values = {"compared": compared, "most_rows": MOST_RUNS, "tracks": tracks, "without_loss": without_loss}
    values["has_own_picture"] = False  # unless the study's part says so
    for part in parts:
        drawn |= dict(part.figures)
        notices |= part.values.get("left_out", {})
        values |= part.values
    return replace(parts[-1], figures=drawn, values=values | {"left_out": notices})
