"""The page of `headwise patch`."""

from typing import Any

import numpy as np

from headwise.report.page import Content, packed
from headwise.report.wording import shown_of
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR
from headwise.studies.patch.page.findings import conditions_of, why_no_attending
from headwise.studies.patch.page.findings import findings as findings
from headwise.studies.patch.page.results import MOST_CONNECTIONS, MOST_HEADS, PatchResults

_DIVERGING = ["#a84300", "#e69f00", "#ffffff", "#56b4e9", "#0b4f82"]


def content(record: Record) -> Content:
    from headwise.studies.patch.page import charts

    about = {"feature": record.run["settings"]["feature"], "conditions": conditions_of(record)}
    if "head_effects" not in record.tables:
        return Content({"gaps": charts.gaps(record)}, {"results": None} | about, {})
    results = PatchResults(record)
    left_out = {
        "strongest": shown_of(MOST_HEADS, len(results.exact), "heads that were patched", "head_effects"),
        "connections": shown_of(MOST_CONNECTIONS, len(results.connections), "connections", "connections"),
    }
    values = {"results": results, "left_out": left_out, "clear": CLEAR, "most": MOST_HEADS, "colours": _DIVERGING}
    values |= about | {"no_attending": why_no_attending(results)}
    return Content(charts.figures(results), values, _data(results))


def _data(results: PatchResults) -> dict[str, Any]:
    record, heads = results.record, results.heads
    answers = record.tables["contrasts"].set_index("contrast")[["answer", "other_answer"]]
    pieces = record.tables["example_pieces"]
    examples = [
        {"answers": list(answers.loc[name]), "pieces": its[["piece", "other_piece", "looking", "cue"]].values.tolist()}
        for name, its in pieces.groupby("contrast", sort=False)
    ]
    return {
        "ramp": _DIVERGING,
        "layers": record.run["model"]["attention_layers"],
        "heads": record.run["model"]["heads"],
        "effects": heads["value"].tolist(),
        "exact": results.exact.index.tolist(),
        "accuracies": heads["accuracy"].tolist() if results.attention else None,
        "examples": examples,
        "percents": packed(np.round(100 * record.arrays["example_attention"]).astype(np.uint8)),
    }
