"""The page of `headwise judge`."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from headwise.report.page import Budget, Content
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR
from headwise.studies.judge.claims import BASELINES
from headwise.studies.judge.page.findings import MEASURES, judged_changes, judged_scores
from headwise.studies.judge.page.findings import findings as findings
from headwise.studies.judge.page.margins import unit_of

MOST_ROWS = 80
MOST_DIFFERENCES = 30
_EXAMPLE_BYTES = 1_500_000


def content(record: Record) -> Content:
    # Imported here, so that the findings do not wait for Altair.
    from headwise.studies.judge.page import charts

    scores, changes = judged_scores(record), judged_changes(record)
    groups = dict(list(scores.groupby("group", sort=False)))
    totals = {group: len(groups[group]) for group in ("phenomenon", "paradigm")}
    # Of very many, the weakest.
    groups |= {group: groups[group].sort_values("accuracy", kind="stable")[:MOST_ROWS] for group in totals}
    if totals["paradigm"] == totals["phenomenon"]:
        del groups["phenomenon"]
    plurals = {"phenomenon": "phenomena", "paradigm": "paradigms"}
    left_out = {
        f"by_{group}": shown_of(min(total, MOST_ROWS), total, f"{plurals[group]}, the weakest", "judge_scores")
        for group, total in totals.items()
    }
    if changes is not None:
        by = "phenomenon" if 1 < totals["phenomenon"] < totals["paradigm"] else "paradigm"
        parts = changes[changes["group"] == by].sort_values("change", kind="stable")
        left_out["heads_off"] = shown_of(min(len(parts), MOST_ROWS), len(parts), plurals[by], "mask_changes")
        changes = pd.concat([changes[:1], parts[:MOST_ROWS]]) if len(parts) > 1 else changes[:1]
    with_attractors = None
    if (table := record.tables.get("attractor_scores")) is not None:
        with_attractors, left_out["with_attractors"] = _attractor_rows(table)
    margins, left_out["mean_margins"] = _margin_rows(record)
    differences, left_out["differences"] = _difference_rows(record)
    examples = Budget(_EXAMPLE_BYTES).fill(_examples(record))
    values = {
        "groups": groups,
        "changes": changes,
        "with_attractors": with_attractors,
        "margins": margins,
        "differences": differences,
        "unit": unit_of(record),
        "baseline_names": BASELINES,
        "clear": CLEAR,
        "left_out": left_out,
        "measure": MEASURES[record.run["settings"]["scoring"]],
        "paradigms": sorted({example["paradigm"] for example in examples}),
    }
    judgements = record.tables["judgements"]
    figures = charts.figures(groups, changes, judgements, mean=record.run["settings"]["mean"])
    lens = [("lens", [charts.lens(record.tables["lens_scores"])])] if "lens_scores" in record.tables else []
    attractors = [] if with_attractors is None else [("with_attractors", [charts.accuracies(with_attractors)])]
    figures = chain(figures, lens, attractors, charts.margin_figures(margins, differences, unit_of(record)))
    return Content(figures, values, {"examples": examples, "allExamples": len(judgements)})


def _margin_rows(record: Record) -> tuple[pd.DataFrame, str]:
    """The total, and each paradigm if there are several. Then what was left out."""
    scores = record.tables["margin_scores"]
    total, parts = scores[:1].assign(name="all pairs"), scores[scores["group"] == "paradigm"]
    if len(parts) == 1:
        return total, ""
    shown = parts.nsmallest(MOST_ROWS, "margin")
    return pd.concat([total, shown]), shown_of(len(shown), len(parts), "paradigms, the weakest", "margin_scores")


def _difference_rows(record: Record) -> tuple[pd.DataFrame, str]:
    """The comparisons that no baseline can explain come first."""
    if not len(table := record.tables.get("paradigm_differences", pd.DataFrame())):
        return table, ""
    table = table.assign(name=table["first"] + " − " + table["second"], size=table["difference"].abs())
    shown = table.sort_values(["same_change", "size"], ascending=False, kind="stable")[:MOST_DIFFERENCES]
    return shown, shown_of(len(shown), len(table), "comparisons", "paradigm_differences")


def _attractor_rows(scores: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The total, and each phenomenon if there are several, or else each paradigm. Then what was left out."""
    grouping, plural = "phenomenon", "phenomena"
    if (scores["group"] == grouping).sum() == 1:
        grouping, plural = "paradigm", "paradigms"
    total, parts = scores[:1].assign(name="all with an attractor"), scores[scores["group"] == grouping]
    if len(parts) == 1:
        return total, ""
    shown = parts.nlargest(MOST_ROWS, "count")
    return pd.concat([total, shown]), shown_of(len(shown), len(parts), f"{plural}, the largest", "attractor_scores")


def _examples(record: Record) -> Iterator[dict[str, Any]]:
    """The worst of every paradigm first, then the second worst, so that those that fit are from all of them."""
    words: dict[tuple[str, str], list[list[Any]]] = {}
    for row in record.tables["surprisals"].itertuples():
        words.setdefault((row.pair, row.sentence), []).append(
            [row.word, None if pd.isna(row.surprisal) else row.surprisal]
        )
    pairs = record.tables["judgements"].sort_values("margin", kind="stable")
    pairs = pairs[pairs["pair"].isin({pair for pair, _ in words})]
    for row in pairs.iloc[pairs.groupby("paradigm").cumcount().argsort(kind="stable")].itertuples():
        sentences = {which: words[row.pair, which] for which in ("good", "bad")}
        yield {"id": row.pair, "paradigm": row.paradigm, "margin": row.margin, **sentences}
