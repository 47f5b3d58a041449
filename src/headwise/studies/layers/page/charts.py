"""Tenney et al.'s two figures, the scores behind them, and the controls."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, interval_chart
from headwise.report.relations import select
from headwise.report.svg import Figure
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED
from headwise.report.wording import between, estimate, fixed, signed
from headwise.results.record import Record
from headwise.studies.layers.estimates import probed_layers
from headwise.studies.layers.page.findings import by_depth

MOST_LABELS = 12
_CONTROLS = {
    "single_layer": ("That layer alone", GREEN, [6, 2]),
    "untrained": ("Untrained model", ORANGE, [3, 2]),
    "control_task": ("Random labels", GREY, [1, 2]),
}


def figures(record: Record) -> dict[str, Figure]:
    tasks = list(by_depth(record)["task"])

    def for_tasks(chart: Callable[[Record, str, bool], Any]) -> Figure:
        return [chart(record, task, task == tasks[0]) for task in tasks]

    return {
        "summary": [summary(record)],
        "against_baselines": [against_baselines(record)],
        "weights_and_gains": for_tasks(weights_and_gains),
        "f1_by_layer": for_tasks(f1_by_layer),
        "f1_by_label": for_tasks(f1_by_label),
        "code_length": for_tasks(code_length) if "code_length" in record.tables else [],
    }


def _size(record: Record) -> dict[str, int]:
    """Of one task's panel: larger when there are few."""
    return {"width": 440, "height": 170} if len(record.tables["layer_summary"]) < 3 else {"width": 290, "height": 130}


def _narrowest_gap(rows: pd.DataFrame) -> float:
    return float(rows["layer"].diff().min())


def _layer_axis(rows: pd.DataFrame) -> alt.X:
    """Each probed layer stands at its true depth."""
    layers, margin = rows["layer"].tolist(), 0.6 * _narrowest_gap(rows)
    axis = marks.layer_axis(0, layers[-1])
    if len(layers) > layers[-1]:
        return axis
    axis = axis.scale(domain=[-margin, layers[-1] + margin], nice=False, zero=False)
    return axis.axis(title="Layer", values=layers, format="d", grid=False, labelOverlap="greedy")


def summary(record: Record) -> Any:
    rows, last = by_depth(record), record.run["model"]["layers"]
    y = marks.rows("task", list(rows["task"]))
    expected = rows[rows["reliable"]].rename(
        columns={"expected_layer": "layer", "expected_low": "low", "expected_high": "high"}
    )
    centres = rows.rename(columns={"center_of_gravity": "layer", "center_low": "low", "center_high": "high"})
    parts = expected.assign(measure="expected layer"), centres.assign(measure="centre of gravity")
    points = pd.concat(parts, ignore_index=True)[["task", "measure", "layer", "low", "high"]]
    points["tip"] = [f"{r.task}, {r.measure}: {estimate(r.layer, r.low, r.high, 2)}" for r in points.itertuples()]
    series = [
        Series("Expected layer", "layer", PURPLE, "diamond", only=points["measure"] == "expected layer"),
        Series("Centre of gravity", "layer", only=points["measure"] == "centre of gravity"),
    ]
    axis = alt.Axis(title="Layer", format="d", tickCount=min(last, 12))
    x = alt.X("value:Q", scale=alt.Scale(domain=[0, last], nice=False, clamp=True), axis=axis)
    chart = interval_chart(points, x, y, series, reference=fmean(probed_layers(record.tables)), apart=True)
    return chart.properties(width=370, height=34 * len(rows))


def against_baselines(record: Record) -> Any:
    last = select(record.tables["layer_scores"], layer=record.run["model"]["layers"])
    rows = by_depth(record).merge(last[["task", "low", "high"]])
    rows["tip"] = [
        f"{r.task}: F1 {estimate(r.f1_last, r.low, r.high)}; embeddings alone {fixed(r.f1_first)}, "
        f"lookup {fixed(r.f1_lookup)}, majority {fixed(r.f1_majority)}"
        for r in rows.itertuples()
    ]
    series = [
        Series("All layers", "f1_last"),
        baseline("Embeddings alone", "f1_first"),
        baseline("Lookup baseline", "f1_lookup", RED, "diamond"),
        baseline("Majority baseline", "f1_majority", GREY, "square"),
    ]
    shown = [kind for kind in series if rows[kind.column].notna().any()]
    chart = interval_chart(rows, marks.percent("value", "F1"), marks.rows("task", list(rows["task"])), shown)
    return chart.properties(width=370, height=34 * len(rows))


def weights_and_gains(record: Record, task: str, legend: bool) -> Any:
    rows, about = (
        select(record.tables["layer_scores"], task=task),
        select(record.tables["layer_summary"], task=task).iloc[0],
    )
    total = rows["delta"].abs().sum() or 1
    weights = rows[["layer"]].assign(
        series="Mixing weight",
        value=100 * rows["mix_weight"],
        tip=[f"Layer {r.layer}: weight {r.mix_weight:.1%}" for r in rows.itertuples()],
    )
    gains = rows[["layer"]].assign(
        series="Differential score",
        value=100 * rows["delta"] / total,
        tip=[
            f"Layer {r.layer}: F1 {signed(r.delta, 2)} ({between(r.delta_low, r.delta_high, 2)})"
            for r in rows.itertuples()
        ],
    )
    gap = _narrowest_gap(rows)
    bars = pd.concat(
        [weights.assign(layer=rows["layer"] - gap / 5), gains.assign(layer=rows["layer"] + gap / 5).dropna()]
    )
    x = _layer_axis(rows)
    even = pd.DataFrame({"value": [100 / len(rows)]})
    y = alt.Y("value:Q", axis=alt.Axis(title="Share (%)", tickCount=4, minExtent=24), stack=None)
    colour = marks.key({"Mixing weight": BLUE, "Differential score": PURPLE}, legend=legend)
    subtitle = f"K(s) = {fixed(about['k_mix'], 2)}, K(Δ) = {fixed(about['k_delta'], 2)}"
    return alt.layer(
        alt.Chart(bars)
        .mark_bar(size=0.38 * _size(record)["width"] * gap / (rows["layer"].max() + gap))
        .encode(x=x, y=y, color=colour, description="tip:N"),
        alt.Chart(even).mark_rule(color=INK, strokeDash=[4, 3], strokeWidth=0.7, aria=False).encode(y=y),
    ).properties(**_size(record), title=alt.Title(task[:40], subtitle=subtitle))


def f1_by_layer(record: Record, task: str, legend: bool) -> Any:
    rows = select(record.tables["layer_scores"], task=task)
    rows = rows.assign(lexical=rows["f1"].iloc[0])
    series = {"Layers up to this one": ("f1", BLUE, [1, 0]), "Embeddings alone": ("lexical", INK, [5, 3])}
    baselines = select(record.tables["layer_summary"], task=task)[["f1_majority", "f1_lookup"]].iloc[0]
    if baselines.notna().all():
        rows["baseline"] = baselines.max()
        series["The stronger baseline"] = "baseline", RED, [8, 2, 2, 2]
    for control, (name, colour, dashes) in _CONTROLS.items():
        if control in record.run["settings"]["controls"]:
            rows[control] = select(record.tables["control_scores"], task=task, control=control)["f1"].to_numpy()
            series[name] = control, colour, dashes
    rows["tip"] = [f"Layers 0 to {r.layer}: F1 {r.f1:.1f} ({between(r.low, r.high)})" for r in rows.itertuples()]
    x = _layer_axis(rows)
    y = alt.Y("value:Q", scale=alt.Scale(zero=False), axis=alt.Axis(title="F1", tickCount=4, minExtent=24))
    return alt.layer(
        marks.columns_as_lines(rows, "layer", x, y, series, legend=legend),
        marks.band(rows, x),
        alt.Chart(rows).mark_circle(color=BLUE, size=32, opacity=1).encode(x=x, y="f1:Q", description="tip:N"),
    ).properties(**_size(record), title=task[:40])


def f1_by_label(record: Record, task: str, legend: bool) -> Any:
    rows = select(record.tables["label_scores"], task=task, scored=True).query("count > 0")
    first, last = (select(rows, layer=layer).set_index("label") for layer in (0, rows["layer"].max()))
    table = last.assign(first=first["f1"]).nlargest(MOST_LABELS, "count").reset_index()
    table["tip"] = [f"{r.label}, {r.count:,} targets: F1 {r.first:.1f} → {r.f1:.1f}" for r in table.itertuples()]
    y = marks.rows("label", list(table["label"]))
    series = Series("All layers", "f1", interval=("first", "f1")), baseline("Embeddings", "first")
    chart = interval_chart(table, marks.percent("value", "F1"), y, series)
    return chart.properties(width=_size(record)["width"] - 70, height=alt.Step(marks.ROW), title=task[:40])


def code_length(record: Record, task: str, legend: bool) -> Any:
    rows = select(record.tables["code_length"], task=task)
    tips = [f"Layers 0 to {r.layer}: {r.bits:,.0f} bits, {r.compression:.2f} times shorter" for r in rows.itertuples()]
    y = alt.Y("compression:Q", axis=alt.Axis(title="Compression, ×", tickCount=4))
    line = alt.Chart(rows.assign(tip=tips)).encode(x=_layer_axis(rows), y=y)
    layers = (
        line.mark_line(color=BLUE, aria=False),
        line.mark_circle(color=BLUE, opacity=1).encode(description="tip:N"),
    )
    return alt.layer(*layers, marks.reference(y=1)).properties(**_size(record), title=task[:40])
