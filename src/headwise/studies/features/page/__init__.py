"""The page of `headwise features`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from headwise.report.page import Budget, Content
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.studies.features.page.findings import findings as findings
from headwise.studies.features.page.results import MOST_ROWS, FeatureResults, above, tested

_MOST_EXAMPLES = 480
_EXAMPLE_BYTES = 2_000_000
_ANSWERS = {"above": "yes", "below": "no", "unclear": "unclear", "none": "no verdict"}


def content(record: Record) -> Content:
    # Imported here, so that the findings do not wait for Altair.
    from headwise.studies.features.page import charts

    results = FeatureResults(record)
    tables_of_figures = {
        **dict.fromkeys(("steering", "controls", "at_target", "transfer_by_layer"), "steering"),
        **{name: name for name in ("encoding", "erasure")},
        "constructions": "steering_by_construction",
    }
    left_out = {
        figure: shown_of(charts.MOST_PANELS, len(list(results.each(table))), "charts", table)
        for figure, table in tables_of_figures.items()
    }
    left_out["cosines"] = shown_of(charts.MOST_PANELS, len(list(results.each(results.cosines))), "charts", "cosines")
    examples = Budget(_EXAMPLE_BYTES).fill(_examples(results))
    layers = sorted(set(record.tables["pair_scores"]["layer"]))
    values = {
        "results": results,
        "answers": _ANSWERS,
        "above": above,
        "tested": tested,
        "most_rows": MOST_ROWS,
        "examples": examples,
        "edited_layers": layers,
        "left_out": left_out,
    }
    return Content(charts.figures(results), values, {"examples": examples, "layers": layers})


def _examples(results: FeatureResults) -> Iterator[dict[str, Any]]:
    """The first pairs of each sample, which are in random order."""
    for row in results.steered.itertuples():
        scores = results.of("pair_scores", row).groupby("pair")
        for pair in results.of("pairs", row)[: max(1, _MOST_EXAMPLES // len(results.steered))].itertuples():
            own = scores.get_group(pair.pair)
            after = {edit: _percents(rows[["good_after", "bad_after"]]) for edit, rows in own.groupby("edit")}
            yield {
                "group": results.name(row),
                "id": pair.pair,
                "parts": _parts(pair),
                "label": _label(pair),
                "forms": [pair.good, pair.bad],
                "before": _percents(own[["good_before", "bad_before"]])[0],
                "after": after,
                "best": int(row.steering_layer),
            }


def _percents(log_probabilities: Any) -> list[list[float]]:
    return (100 * np.exp(log_probabilities.to_numpy(float))).tolist()


def _parts(pair: Any) -> list[list[str]]:
    """The sentence as [text, class of its mark]."""
    target, controller = (pair.start, pair.start + len(pair.good)), (pair.controller_start, pair.controller_end)
    parts, done = [], 0
    for (start, end), name in sorted([(target, "target"), (controller, "controller")]):
        parts += [[pair.sentence[done:start], ""], [pair.sentence[max(start, done) : end], name]]
        done = max(done, end)
    return [*parts, [pair.sentence[done:], ""]]


def _label(pair: Any) -> str:
    controller, forms = pair.sentence[pair.controller_start : pair.controller_end], f"{pair.good}/{pair.bad}"
    return " … ".join([controller, forms] if pair.controller_start < pair.start else [forms, controller])[:48]
