"""The ambiguous edges, as the page's script draws them."""

from itertools import pairwise
from typing import Any

import pandas as pd

from headwise.report.page import Budget
from headwise.report.relations import select
from headwise.results.record import Record
from headwise.studies.layers.page.findings import by_depth

EDGE_BYTES = 2_000_000


def edges_data(record: Record) -> dict[str, Any]:
    summary, tasks = by_depth(record), []
    for task in summary.itertuples():
        by_edge = select(record.tables["ambiguous_edges"], task=task.task).groupby("edge")
        edges = Budget(EDGE_BYTES / len(summary)).fill(_edge(rows) for _, rows in by_edge)
        tasks.append({"name": task.task, "ambiguous": task.ambiguous, "targets": task.test_targets, "edges": edges})
    return {"tasks": tasks}


def _edge(rows: pd.DataFrame) -> dict[str, Any]:
    """`parts` cuts the text where a span begins or ends, and says which spans each part is in."""
    edge = rows.iloc[0]
    spans = {name: range(edge[f"{name}_start"], edge[f"{name}_end"]) for name in ("span1", "span2")}
    cuts = sorted({0, len(edge["text"]), *(end for span in spans.values() for end in (span.start, span.stop))})
    parts = [
        [edge["text"][start:end], " ".join(n for n, span in spans.items() if start in span)]
        for start, end in pairwise(cuts)
    ]
    return {
        "sentence": edge["sentence"],
        "parts": parts,
        "labels": [edge["gold"], edge["rival"]],
        "scores": [rows[column].round(2).tolist() for column in ("gold_score", "rival_score")],
    }
