"""What the tables of `headwise layers` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.relations import select
from headwise.report.wording import between, counted, fixed, listing
from headwise.results.record import Record


def by_depth(record: Record) -> pd.DataFrame:
    """The summary with the shallowest task first, and those without a reliable depth last."""
    summary = record.tables["layer_summary"]
    return summary.sort_values(["reliable", "expected_layer"], ascending=[False, True], kind="stable")


def findings(record: Record) -> list[str]:
    summary = by_depth(record)
    reliable = summary[summary["reliable"]]
    return [
        *_depth(record, reliable),
        *_order(reliable, record.run["settings"]["seeds"]),
        *_unreliable(summary),
        *_gains(summary),
        *_centres(summary),
        *_controls(record),
    ]


def _depth(record: Record, reliable: pd.DataFrame) -> Iterator[str]:
    if len(reliable):
        ends = reliable.iloc[[0, -1]].drop_duplicates("task").itertuples()
        places = (f"{r.expected_layer:.1f} for {r.task} ({between(r.expected_low, r.expected_high)})" for r in ends)
        span = "" if len(reliable) < 3 else " The other tasks lie between."
        meaning = f"the mean depth out of {record.run['model']['layers']} at which a task gets solved"
        yield f"The expected layer, {meaning}, is {listing(places)}.{span}"


def _order(reliable: pd.DataFrame, seeds: int) -> Iterator[str]:
    """One task comes before another only if their intervals do not overlap."""
    if len(reliable) < 2:
        return
    later = {
        row.task: tuple(reliable.loc[reliable["expected_low"] > row.expected_high, "task"])
        for row in reliable.itertuples()
    }
    groups: dict[tuple[str, ...], list[str]] = {}
    for task, after in later.items():
        if after:
            groups.setdefault(after, []).append(task)
    supported, pairs = sum(map(len, later.values())), len(later) * (len(later) - 1) // 2
    if not supported:
        yield "The tasks' intervals overlap, so this run does not put them in any order."
        return
    claims = "; ".join(f"{listing(first, 8)} before {listing(after, 8)}" for after, first in groups.items())
    rest = " The other intervals overlap." if supported < pairs else ""
    yield f"The intervals order {supported} of {counted(pairs, 'pair')} of tasks: {claims}.{rest}"
    if seeds == 1:
        yield (
            "That order rests on one seed, and its intervals leave out the luck of training, which on a small task "
            "can exceed them. Confirm close pairs with --seeds 3."
        )


def _unreliable(summary: pd.DataFrame) -> Iterator[str]:
    if tasks := list(summary.loc[~summary["reliable"], "task"]):
        yield (
            f"No depth can be given for {listing(tasks, 8)}: the layers add too little or too unevenly, "
            "or the test set is too small, for the expected layer to mean anything."
        )


def _gains(summary: pd.DataFrame) -> Iterator[str]:
    extremes = ", the two extremes" if len(summary) > 2 else ""
    ends = summary.sort_values("gain", kind="stable").iloc[[-1, 0]].drop_duplicates("task")
    gains = listing(f"from {r.f1_first:.1f} to {r.f1_last:.1f} for {r.task}" for r in ends.itertuples())
    yield f"Between the embeddings alone and all layers, F1 goes {gains}{extremes}."


def _centres(summary: pd.DataFrame) -> Iterator[str]:
    if len(learned := summary[summary["gain_low"] > 0]):
        ends = learned.sort_values("center_of_gravity", kind="stable").iloc[[0, -1]].drop_duplicates("task")
        centres = listing(f"layer {r.center_of_gravity:.1f} for {r.task}" for r in ends.itertuples())
        rest = " The other tasks that gain from depth lie between." if len(learned) > 2 else ""
        yield f"Given all layers, the probe's mixing weights centre on {centres}.{rest}"


def _controls(record: Record) -> Iterator[str]:
    last = record.run["model"]["layers"]
    if "control_scores" in record.tables:
        scores = record.tables["control_scores"]
        rivals = {
            "control_task": "its F1 on random labels (the selectivity)",
            "untrained": "that of the untrained model",
        }
        for control, rival in rivals.items():
            if len(rows := select(scores, control=control, layer=last)):
                gaps = listing((f"{fixed(r.difference)} points for {r.task}" for r in rows.itertuples()), 8)
                yield f"With all layers, the probe's F1 less {rival} is {gaps}."
        if len(rows := select(scores, control="single_layer").query("f1 > 0")):
            best = rows.loc[rows.groupby("task", sort=False)["f1"].idxmax()]
            yield f"The best single layer is {listing((f'{r.layer} for {r.task}' for r in best.itertuples()), 8)}."
    if "code_length" in record.tables:
        groups = record.tables["code_length"].groupby("task", sort=False)["compression"]
        ratios = listing(
            (f"from {rows.iloc[0]:.1f} to {rows.iloc[-1]:.1f} times for {task}" for task, rows in groups), 8
        )
        yield f"Between the embeddings and all layers, the compression of the labels goes {ratios}."
