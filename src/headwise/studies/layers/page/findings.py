"""What the tables of `headwise layers` say, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from headwise.report.relations import select
from headwise.report.wording import between, counted, estimate, fixed, layer_list, listing, signed
from headwise.results.record import Record
from headwise.stats.ordering import clear_order, contenders, unpaired_differences
from headwise.stats.verdicts import CLEAR, Verdict, judged
from headwise.studies.layers.estimates import judged_summary, unbeaten_baseline

_MOST_TASKS = 8
_NOT_BEATEN = {
    "majority": "is not clearly better than always giving the most frequent label",
    "lookup": "does no better than giving each word the label that it had most often in training",
}


def by_depth(record: Record) -> pd.DataFrame:
    """The summary with the shallowest task first, and those without a reliable depth last."""
    summary = judged_summary(record.tables, record.run["model"]["layers"])
    return summary.sort_values(["reliable", "expected_layer"], ascending=[False, True], kind="stable")


def findings(record: Record) -> list[str]:
    summary = by_depth(record)
    reliable, sentences = summary[summary["reliable"]], summary.set_index("task")["sentences"]
    return [
        *_depth(record, reliable),
        *_order(reliable, record.run["settings"]["seeds"]),
        *_unreliable(summary),
        *_gains(summary),
        *_baselines(summary),
        *_controls(record, sentences),
        *_single_layers(record, sentences),
        *_centres(summary),
        *_code_length(record),
    ]


def task_order(reliable: pd.DataFrame) -> list[tuple[str, str]]:
    """(earlier, later). Every two tasks are one family.

    Tasks may share their sentences, which the test does not know, so their intervals must also lie apart.
    """
    tasks = reliable.set_index("task")
    low, high = tasks["expected_low"], tasks["expected_high"]
    differences = unpaired_differences(list(tasks.index), tasks["expected_layer"], low, high)
    sentences = np.minimum(*(differences[side].map(tasks["sentences"]) for side in ("first", "second")))
    order = clear_order(judged(differences, "difference", sentences))
    return [(earlier, later) for earlier, later in order if high[earlier] < low[later]]


def best_single_layers(record: Record, sentences: pd.Series) -> dict[str, list[int]]:
    """For each task, the layers that may be the best alone. Every two layers of every task are one family."""
    layers = _layers_probed_alone(record)
    differences = record.tables["single_layer_differences"]
    differences = judged(differences, "difference", differences["task"].map(sentences))
    return {task: contenders(layers, select(differences, task=task)) for task in sentences.index}


def _layers_probed_alone(record: Record) -> list[int]:
    return record.tables["control_scores"]["layer"].unique().tolist()


def _depth(record: Record, reliable: pd.DataFrame) -> Iterator[str]:
    if len(reliable):
        places = [
            f"{r.expected_layer:.1f} for {r.task} ({between(r.expected_low, r.expected_high)})"
            for r in reliable.itertuples()
        ]
        meaning = f"the average depth, of {record.run['model']['layers']} layers, at which the probe's F1 is gained"
        yield f"The expected layer ({meaning}) is {listing(places, _MOST_TASKS + 1)}."


def _order(reliable: pd.DataFrame, seeds: int) -> Iterator[str]:
    if len(reliable) < 2:
        return
    if not (order := task_order(reliable)):
        yield "No task is clearly solved before another, so this run does not put them in any order."
        return
    groups: dict[tuple[str, ...], list[str]] = {}
    for task in reliable["task"]:
        if after := tuple(later for earlier, later in order if earlier == task):
            groups.setdefault(after, []).append(task)
    pairs = len(reliable) * (len(reliable) - 1) // 2
    claims = "; ".join(
        f"{listing(first, _MOST_TASKS)} before {listing(after, _MOST_TASKS)}" for after, first in groups.items()
    )
    rest = " The other pairs cannot be told apart." if len(order) < pairs else ""
    yield f"One task is clearly solved before the other in {len(order)} of {counted(pairs, 'pair')}: {claims}.{rest}"
    if seeds == 1:
        yield (
            "That order rests on one seed, and its intervals leave out the luck of training, which on a small task "
            "can exceed them. Confirm close pairs with --seeds 3 or more."
        )


def _unreliable(summary: pd.DataFrame) -> Iterator[str]:
    unbeaten = unbeaten_baseline(summary)
    for baseline, cause in _NOT_BEATEN.items():
        rows = summary.loc[unbeaten == baseline, ["task", "f1_last", f"f1_{baseline}"]].to_numpy()
        if scores := [f"{task} (F1 {own:.1f} against {rival:.1f})" for task, own, rival in rows]:
            yield f"No depth can be given for {listing(scores, _MOST_TASKS)}: with all layers, the probe {cause}."
    if tasks := list(summary.loc[~summary["reliable"] & (unbeaten == ""), "task"]):
        yield (
            f"No depth can be given for {listing(tasks, _MOST_TASKS)}: the layers add too little or too unevenly, "
            "or the test set is too small, for the expected layer to mean anything."
        )


def _gains(summary: pd.DataFrame) -> Iterator[str]:
    extremes = ", the largest and smallest gains" if len(summary) > 2 else ""
    ends = summary.sort_values("gain", kind="stable").iloc[[-1, 0]].drop_duplicates("task")
    gains = listing(f"from {r.f1_first:.1f} to {r.f1_last:.1f} for {r.task}" for r in ends.itertuples())
    yield f"Between the embeddings alone and all layers, F1 goes {gains}{extremes}."


def _baselines(summary: pd.DataFrame) -> Iterator[str]:
    rows = summary.dropna(subset="f1_majority")
    if len(rows):
        majority, lookup = (
            listing((f"{fixed(f1)} for {task}" for task, f1 in rows[["task", column]].to_numpy()), _MOST_TASKS)
            for column in ("f1_majority", "f1_lookup")
        )
        yield (
            f"Always giving the most frequent label has an F1 of {majority}. Giving each word the label that it had "
            f"most often in training has an F1 of {lookup}."
        )


def _centres(summary: pd.DataFrame) -> Iterator[str]:
    """Only several seeds give a centre its interval."""
    learned = summary[summary["gain_verdict"] == Verdict.ABOVE].dropna(subset="center_low")
    if len(learned):
        centres = (
            f"layer {r.center_of_gravity:.1f} for {r.task} ({between(r.center_low, r.center_high)})"
            for r in learned.itertuples()
        )
        yield f"Given all layers, the probe's weights for them centre on {listing(centres, _MOST_TASKS + 1)}."


def _controls(record: Record, sentences: pd.Series) -> Iterator[str]:
    """Both controls of all tasks are one family."""
    rivals = {
        "control_task": "the same probe on random labels (its selectivity)",
        "untrained": "the same probe on the untrained model",
    }
    if "control_scores" not in record.tables:
        return
    scores = select(record.tables["control_scores"], layer=record.run["model"]["layers"])
    scores = scores[scores["control"].isin(list(rivals))]
    scores = judged(scores, "difference", scores["task"].map(sentences), "difference_")
    for control, rows in scores.groupby("control", sort=False):
        gaps = (
            f"{estimate(r.difference, r.difference_low, r.difference_high, form=signed)} for {r.task}"
            for r in rows.itertuples()
        )
        clear = rows.loc[rows["difference_verdict"].isin(CLEAR), "task"]
        unclear = " That may be chance." if (rows["difference_verdict"] == Verdict.UNCLEAR).any() else ""
        yield (
            f"With all layers, the probe's F1 differs from that of {rivals[control]} by {listing(gaps, _MOST_TASKS)}."
            + (f" That is clearly not 0 for {listing(clear, _MOST_TASKS)}." if len(clear) else unclear)
        )


def _single_layers(record: Record, sentences: pd.Series) -> Iterator[str]:
    if "single_layer" not in record.run["settings"]["controls"]:
        return
    best = best_single_layers(record, sentences)
    narrowed = {task: layers for task, layers in best.items() if len(layers) < len(_layers_probed_alone(record))}
    if narrowed:
        places = (
            f"for {task}, {'one of ' if len(layers) > 1 else ''}{layer_list(layers)}"
            for task, layers in narrowed.items()
        )
        yield f"The best layer to probe alone is: {'; '.join(places)}. Every other is clearly worse than some layer."
    if rest := [task for task in best if task not in narrowed]:
        yield f"Probed alone, no layer is clearly better than another for {listing(rest, _MOST_TASKS)}."


def _code_length(record: Record) -> Iterator[str]:
    if "code_length" in record.tables:
        groups = record.tables["code_length"].groupby("task", sort=False)["compression"]
        ratios = (f"from {rows.iloc[0]:.1f} to {rows.iloc[-1]:.1f} times for {task}" for task, rows in groups)
        yield (
            "Between the embeddings alone and all layers, the compression of the training labels (higher means that "
            f"the probe learns them from fewer examples) goes {listing(ratios, _MOST_TASKS)}."
        )
